<?php

declare(strict_types=1);

namespace Beanpole\Laravel;

use Illuminate\Queue\Connectors\ConnectorInterface;
use InvalidArgumentException;
use Pheanstalk\Contract\SocketFactoryInterface;
use Pheanstalk\Pheanstalk;

/** Reads a connection's config: the stock driver's keys with their defaults, tls and read_timeout. */
final class Connector implements ConnectorInterface
{
    private const int DEFAULT_TIMEOUT = 10;

    /** @param array<string, mixed> $config */
    public function connect(array $config): Queue
    {
        $sockets = Socket::factory(
            host: $config['host'],
            port: (int) ($config['port'] ?? SocketFactoryInterface::DEFAULT_PORT),
            ssl: self::sslOptions($config['tls'] ?? false),
            connectTimeout: self::seconds($config, 'timeout'),
            replyTimeout: self::seconds($config, 'read_timeout'),
        );

        return new Queue(
            new Connection($sockets),
            $config['queue'],
            $config['retry_after'] ?? Pheanstalk::DEFAULT_TTR,
            $config['block_for'] ?? 0,
            $config['after_commit'] ?? null,
        );
    }

    /** @return array<string, mixed>|null null for no TLS */
    private static function sslOptions(mixed $tls): ?array
    {
        if (is_array($tls)) {
            // PHP would take an unset env() for "do not verify".
            return array_filter($tls, static fn (mixed $value) => $value !== null && $value !== '');
        }

        return match (filter_var($tls, FILTER_VALIDATE_BOOL, FILTER_NULL_ON_FAILURE)) {
            true => [],
            false => null,
            null => throw new InvalidArgumentException(
                "A queue connection's tls must be true, false or an array of SSL context options.",
            ),
        };
    }

    /** @param array<string, mixed> $config */
    private static function seconds(array $config, string $key): float
    {
        $seconds = ($config[$key] ?? null) ?: self::DEFAULT_TIMEOUT;
        if (! is_numeric($seconds) || $seconds <= 0) {
            throw new InvalidArgumentException("A queue connection's $key must be a positive number of seconds.");
        }

        return (float) $seconds;
    }
}
