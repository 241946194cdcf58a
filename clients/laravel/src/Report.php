<?php

declare(strict_types=1);

namespace Beanpole\Laravel;

use Throwable;

/** An attempt's outcome and its reason, as a report-job command. */
final readonly class Report
{
    private const int MAX_TEXT_BYTES = 8192;

    private const int MAX_MESSAGE_BYTES = 1000;

    /** Counts the exception itself, and the previous ones. */
    private const int MAX_EXCEPTIONS = 4;

    private const string CAUSED_BY = "\nCaused by ";

    public function __construct(private string $jobId, private Outcome $outcome, private Throwable|string $reason)
    {
    }

    public function command(): string
    {
        $text = is_string($this->reason) ? $this->reason : self::describeChain($this->reason);

        return rtrim("report-job $this->jobId {$this->outcome->value} ".rawurlencode($text))."\r\n";
    }

    /** Each exception gets an equal share of the text, so that a deep trace does not push out the cause. */
    private static function describeChain(Throwable $e): string
    {
        for ($chain = []; $e !== null && count($chain) < self::MAX_EXCEPTIONS; $e = $e->getPrevious()) {
            $chain[] = $e;
        }
        $share = intdiv(self::MAX_TEXT_BYTES, count($chain)) - strlen(self::CAUSED_BY);

        return implode(self::CAUSED_BY, array_map(static fn (Throwable $e) => self::cut(self::describe($e), $share), $chain));
    }

    /** PHP's own text would show the calls' arguments, which may be passwords. */
    private static function describe(Throwable $e): string
    {
        try {
            $message = self::cut(trim($e->getMessage()), self::MAX_MESSAGE_BYTES);
        } catch (Throwable) {
            $message = ''; // a subclass has stored something other than text
        }
        $lines = [get_debug_type($e).($message === '' ? '' : ": $message"), "at {$e->getFile()}({$e->getLine()})"];
        foreach ($e->getTrace() as $depth => $call) {
            $place = isset($call['file'], $call['line']) ? "{$call['file']}({$call['line']})" : '[internal function]';
            // An anonymous class's name goes on after a NUL.
            $class = explode("\0", $call['class'] ?? '')[0];
            $lines[] = "#$depth $place: $class".($call['type'] ?? '').($call['function'] ?? '').'()';
        }

        return implode("\n", $lines);
    }

    /** Returns valid UTF-8, whatever the text is. */
    private static function cut(string $text, int $bytes): string
    {
        // The 3 further bytes complete any character that starts within the limit.
        return mb_strcut(mb_scrub(substr($text, 0, $bytes + 3), 'UTF-8'), 0, $bytes, 'UTF-8');
    }
}
