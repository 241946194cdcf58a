<?php

namespace App;

use Pheanstalk\Contract\SocketFactoryInterface;
use Pheanstalk\Contract\SocketInterface;
use Pheanstalk\Exception\ConnectionException;
use Pheanstalk\Pheanstalk;
use Pheanstalk\Socket\FileSocket;

/** Connects Pheanstalk 4 over TLS. Copy it into your application. */
final class TlsSocket extends FileSocket implements SocketFactoryInterface
{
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
        stream_set_timeout($socket, -1); // a reserve may wait for longer than default_socket_timeout
        $connected = clone $this;
        $connected->socket = $socket;

        return $connected;
    }
}
