<?php

namespace App;

use Pheanstalk\Contract\SocketFactoryInterface;
use Pheanstalk\Contract\SocketInterface;
use Pheanstalk\Exception\ConnectionException;
use Pheanstalk\Pheanstalk;
use Pheanstalk\Socket\FileSocket;
use Pheanstalk\Values\Timeout;

/** Connects Pheanstalk over TLS with a client certificate. Copy it into your application. */
final class TlsSocket extends FileSocket implements SocketFactoryInterface
{
    /** A reserve may wait for long, so a reply gets a week. */
    private const REPLY_SECONDS = 7 * 24 * 3600;

    /** $ssl has PHP's SSL context options, such as cafile, local_cert and local_pk. */
    public static function pheanstalk(string $host, int $port, array $ssl): Pheanstalk
    {
        return Pheanstalk::createWithFactory(new self("tls://$host:$port", $ssl));
    }

    private function __construct(private string $address, private array $ssl)
    {
    }

    public function create(): SocketInterface
    {
        $socket = stream_socket_client($this->address, $code, $message, 10, context: stream_context_create(['ssl' => $this->ssl]));
        if ($socket === false) {
            throw new ConnectionException($code, "cannot connect to $this->address: $message");
        }
        $connected = new self($this->address, $this->ssl);
        $connected->adopt($socket);

        return $connected;
    }

    private function adopt($socket): void
    {
        if (class_exists(Timeout::class)) {
            parent::__construct($socket, new Timeout(self::REPLY_SECONDS));
        } else { // Pheanstalk 4
            stream_set_timeout($socket, self::REPLY_SECONDS);
            $this->socket = $socket;
        }
    }
}
