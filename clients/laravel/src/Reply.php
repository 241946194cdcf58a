<?php

declare(strict_types=1);

namespace Beanpole\Laravel;

use Pheanstalk\Contract\SocketInterface;
use Pheanstalk\Values\Timeout;

/** A reply's line, and its body if it has one. */
final readonly class Reply
{
    private function __construct(public string $line, public ?string $body = null)
    {
    }

    public static function read(SocketInterface $socket, ?Timeout $longer = null): self
    {
        $line = $socket->getLine($longer);
        if (! preg_match('/^(?:OK|RESERVED \d+|FOUND \d+) (\d+)$/', $line, $size)) {
            return new self($line);
        }

        return new self($line, substr($socket->read((int) $size[1] + 2), 0, -2));
    }

    public function bytes(): string
    {
        return $this->body === null ? "$this->line\r\n" : "$this->line\r\n$this->body\r\n";
    }

    /**
     * Returns the body's YAML: one dictionary, or each of a list. Values stay text,
     * since a cursor can look like a number.
     *
     * @return list<array<string, string>>
     */
    public function dictionaries(): array
    {
        $dictionaries = [];
        foreach (explode("\n- ", $this->body ?? '') as $entry) {
            if (preg_match_all('/^ *([\w-]+): "?(.*?)"?$/m', $entry, $pairs)) {
                $dictionaries[] = array_combine($pairs[1], $pairs[2]);
            }
        }

        return $dictionaries;
    }
}
