<?php

declare(strict_types=1);

namespace Beanpole\Laravel;

use Closure;
use Illuminate\Support\Carbon;
use Pheanstalk\Contract\SocketFactoryInterface;
use Pheanstalk\Contract\SocketInterface;
use Pheanstalk\Exception\ConnectionException;
use Pheanstalk\Values\Timeout;
use Throwable;

/**
 * Stands between Pheanstalk and its socket. It sends the connection's name ahead of a
 * command and a report behind one, so neither costs a round trip, and it keeps their
 * replies from Pheanstalk.
 *
 * Between two exchanges the server owes no reply. No signal's handler runs within one,
 * so the handler of a job's timeout finds the connection in step.
 */
final class Connection implements SocketFactoryInterface, SocketInterface
{
    /** With its verb, the encoded name must fit beanstalkd's line of 224 bytes. */
    private const int MAX_HOST_BYTES = 63;

    /** An upgrade in place keeps the connection, so a server that has refused the name is asked again. */
    private const int NAMING_INTERVAL = 60;

    private ?SocketInterface $socket = null;

    /** A server that has accepted the name also knows report-job. No other is sent a report. */
    private bool $named = false;

    private int $nextNaming = 0;

    /** Goes behind the next command. */
    private ?Report $report = null;

    /** What Pheanstalk has yet to read. */
    private string $unread = '';

    public function __construct(private readonly SocketFactoryInterface $sockets)
    {
    }

    /** Sends a command that Pheanstalk does not have. */
    public function ask(string $command, ?Timeout $longer = null): Reply
    {
        return $this->exchange("$command\r\n", $longer);
    }

    /** Runs a call that sends one command, and sends the report with it. */
    public function withReport(?Report $report, Closure $call): void
    {
        self::withoutSignals(function () use ($report, $call): void {
            $this->report = $report;
            try {
                $call();
            } finally {
                $this->report = null;
            }
        });
    }

    /** Sends a report alone. Its loss is no error. */
    public function report(Report $report): void
    {
        try {
            if ($this->named) {
                $this->exchange($report->command());
            }
        } catch (ConnectionException) {
            // The next command connects again, and throws if the server is still away.
        }
    }

    public function create(): SocketInterface
    {
        return $this;
    }

    public function write(string $data): void
    {
        // A signal's handler may send a command before an earlier reply is read. It reads its own first.
        $this->unread = $this->exchange($data)->bytes().$this->unread;
    }

    public function getLine(?Timeout $readTimeout = null): string
    {
        return rtrim($this->read(strpos($this->unread, "\n") + 1));
    }

    public function read(int $length): string
    {
        $data = substr($this->unread, 0, $length);
        $this->unread = substr($this->unread, $length);

        return $data;
    }

    public function disconnect(): void
    {
        $this->socket?->disconnect();
        $this->socket = null;
        $this->named = false;
        $this->nextNaming = 0;
    }

    private function exchange(string $command, ?Timeout $longer = null): Reply
    {
        return self::withoutSignals(function () use ($command, $longer): Reply {
            [$report, $this->report] = [$this->report, null];
            $together = $report !== null && $this->named;
            try {
                $reply = $together
                    ? $this->roundTrip($command.$report->command(), $longer)
                    : $this->roundTripOrReconnect($command, $longer);
            } catch (Throwable $e) {
                $this->disconnect();
                throw $e;
            }
            if ($together) {
                $this->skipReply();
            } elseif ($report !== null) {
                $this->report($report); // the name may have been accepted just now
            }

            return $reply;
        });
    }

    /**
     * Only a command shows that the server has closed the connection since the last one. Every
     * dispatch begins with a use, which depends on nothing before it and is safe to send twice.
     */
    private function roundTripOrReconnect(string $command, ?Timeout $longer): Reply
    {
        if ($this->socket !== null && str_starts_with($command, 'use ')) {
            try {
                return $this->roundTrip($command, $longer);
            } catch (ConnectionException) {
                $this->disconnect();
            }
        }

        return $this->roundTrip($command, $longer);
    }

    private function roundTrip(string $commands, ?Timeout $longer): Reply
    {
        $this->socket ??= $this->sockets->create();
        $naming = ! $this->named && Carbon::now()->getTimestamp() >= $this->nextNaming;
        if ($naming) {
            $this->nextNaming = Carbon::now()->getTimestamp() + self::NAMING_INTERVAL;
            $name = mb_strcut((string) gethostname(), 0, self::MAX_HOST_BYTES, 'UTF-8').':'.getmypid();
            $this->socket->write('name-connection '.rawurlencode($name)."\r\n");
        }
        $this->socket->write($commands);
        if ($naming) {
            $this->named = $this->socket->getLine() === 'NAMED';
        }

        return Reply::read($this->socket, $longer);
    }

    /** The command before the report has had its reply, so nothing here may make it look failed. */
    private function skipReply(): void
    {
        try {
            $this->socket->getLine();
        } catch (ConnectionException) {
            $this->disconnect();
        }
    }

    /**
     * @template T
     *
     * @param Closure(): T $call
     *
     * @return T
     */
    private static function withoutSignals(Closure $call): mixed
    {
        if (! function_exists('pcntl_async_signals') || ! pcntl_async_signals(false)) {
            return $call();
        }
        try {
            return $call();
        } finally {
            pcntl_async_signals(true);
            pcntl_signal_dispatch();
        }
    }
}
