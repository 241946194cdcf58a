<?php

// Code generated from clients/laravel/src/Socket.php by scripts/generate-tls-socket. DO NOT EDIT.

declare(strict_types=1);

namespace App;

use Closure;
use Pheanstalk\Contract\SocketFactoryInterface;
use Pheanstalk\Contract\SocketInterface;
use Pheanstalk\Exception\ConnectionException;
use Pheanstalk\Exception\SocketException;
use Pheanstalk\Pheanstalk;
use Pheanstalk\Values\Timeout;

/**
 * A socket for Pheanstalk with TLS, keepalive and bounded waits.
 *
 * This file is also used alone, so it needs only PHP 8.0, and Pheanstalk 4 or later.
 */
final class TlsSocket implements SocketInterface
{
    /** A host that has gone is noticed after 30 + 3 * 10 seconds. */
    private const KEEPALIVE = ['TCP_KEEPIDLE' => 30, 'TCP_KEEPCNT' => 3, 'TCP_KEEPINTVL' => 10];

    /** @var resource|null */
    private $stream;

    private string $received = '';

    /** For how long the last command has asked the server to wait. */
    private float $reserveSeconds = 0;

    private string $warning = '';

    /**
     * Returns a client that connects over TLS.
     *
     * @param array<string, mixed> $ssl PHP's SSL context options, such as cafile, local_cert and local_pk
     * @param float $replyTimeout the seconds that a reply may take, beyond a reserve's own wait
     */
    public static function pheanstalk(string $host, int $port, array $ssl, float $replyTimeout = 60): Pheanstalk
    {
        return Pheanstalk::createWithFactory(self::factory($host, $port, $ssl, 10, $replyTimeout));
    }

    /** @param array<string, mixed>|null $ssl null for no TLS */
    public static function factory(string $host, int $port, ?array $ssl, float $connectTimeout, float $replyTimeout): SocketFactoryInterface
    {
        $address = match (true) {
            str_starts_with($host, 'unix://') => $host,
            filter_var($host, FILTER_VALIDATE_IP, FILTER_FLAG_IPV6) !== false => "tcp://[$host]:$port",
            default => "tcp://$host:$port",
        };
        $open = static fn () => new self($address, $ssl, $connectTimeout, $replyTimeout);

        return new class ($open) implements SocketFactoryInterface {
            public function __construct(private Closure $open)
            {
            }

            public function create(): SocketInterface
            {
                return ($this->open)();
            }
        };
    }

    /** @param array<string, mixed>|null $ssl */
    private function __construct(private string $address, ?array $ssl, float $connectTimeout, private float $replyTimeout)
    {
        $context = stream_context_create(['socket' => ['tcp_nodelay' => true], 'ssl' => $ssl ?? []]);
        $this->stream = $this->quietly(fn () => stream_socket_client($address, timeout: $connectTimeout, context: $context))
            ?: throw new ConnectionException(0, "cannot connect to $address$this->warning");
        stream_set_read_buffer($this->stream, 0);

        // PHP hands out the descriptor only until TLS has begun.
        $this->quietly(fn () => $this->keepAlive());

        $versions = $ssl['crypto_method'] ?? STREAM_CRYPTO_METHOD_TLS_CLIENT;
        if ($ssl !== null && $this->quietly(fn () => stream_socket_enable_crypto($this->stream, true, $versions)) !== true) {
            throw new ConnectionException(0, "cannot start TLS with $address$this->warning");
        }
    }

    public function write(string $data): void
    {
        // Only Pheanstalk 8 tells a socket how long a reserve may take.
        $this->reserveSeconds = match (true) {
            ! preg_match('/\Areserve(?:-with-timeout (\S+))?\r\n/', $data, $reserve) => 0,
            ($reserve[1] ?? -1) < 0 => INF,
            default => (float) $reserve[1],
        };

        stream_set_timeout($this->stream(), (int) ceil($this->replyTimeout));
        if ($this->quietly(fn () => fwrite($this->stream, $data)) !== strlen($data)) {
            throw $this->close("cannot send to $this->address$this->warning");
        }
    }

    public function getLine(?Timeout $readTimeout = null): string
    {
        $seconds = $this->replyTimeout + max($this->reserveSeconds, $readTimeout?->toFloat() ?? 0);
        while (($end = strpos($this->received, "\n")) === false) {
            $this->receive($seconds);
        }

        return rtrim($this->read($end + 1));
    }

    public function read(int $length): string
    {
        while (strlen($this->received) < $length) {
            $this->receive($this->replyTimeout);
        }
        $data = substr($this->received, 0, $length);
        $this->received = substr($this->received, $length);

        return $data;
    }

    public function disconnect(): void
    {
        if ($this->stream !== null) {
            $this->quietly(fn () => fclose($this->stream));
        }
        $this->stream = null;
        $this->received = '';
    }

    private function keepAlive(): void
    {
        if (! extension_loaded('sockets') || ! $socket = socket_import_stream($this->stream)) {
            return;
        }
        socket_set_option($socket, SOL_SOCKET, SO_KEEPALIVE, 1);
        foreach (self::KEEPALIVE as $option => $value) {
            if (defined($option)) {
                socket_set_option($socket, SOL_TCP, constant($option), $value);
            }
        }
    }

    /** Waits a second at a time, since PHP's own timeout overflows at 25 days, and starts again after a signal. */
    private function receive(float $seconds): void
    {
        $deadline = hrtime(true) / 1e9 + $seconds;
        do {
            stream_set_timeout($this->stream(), 1);
            $data = $this->quietly(fn () => fread($this->stream, 65536));
            if ($data !== false && $data !== '') {
                $this->received .= $data;

                return;
            }
            if (! stream_get_meta_data($this->stream)['timed_out']) {
                throw $this->close("$this->address has closed the connection$this->warning");
            }
        } while (hrtime(true) / 1e9 < $deadline);

        throw $this->close("$this->address has not answered for $seconds s");
    }

    /** @return resource */
    private function stream()
    {
        return $this->stream ?? throw $this->close("the connection to $this->address is closed");
    }

    /** Closes the socket, so that no late reply is taken for another's, and returns what makes Pheanstalk reconnect. */
    private function close(string $cause): ConnectionException|SocketException
    {
        $this->disconnect();

        return class_exists(SocketException::class) ? new SocketException($cause) : new ConnectionException(0, $cause);
    }

    /** Collects the call's warnings, which are all that PHP says of a failure's cause. */
    private function quietly(Closure $call): mixed
    {
        $this->warning = '';
        set_error_handler(function (int $level, string $message): bool {
            $this->warning .= " ($message)";

            return true;
        });
        try {
            return $call();
        } finally {
            restore_error_handler();
        }
    }
}
