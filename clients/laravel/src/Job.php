<?php

declare(strict_types=1);

namespace Beanpole\Laravel;

use Illuminate\Contracts\Bus\Dispatcher;
use Illuminate\Queue\CallQueuedHandler;
use Illuminate\Queue\Jobs\BeanstalkdJob;
use Illuminate\Queue\ManuallyFailedException;
use Throwable;
use WeakReference;

/** A job that tells the server how its attempt ended: with its delete or release, if that is known by then. */
final class Job extends BeanstalkdJob
{
    /** The job's own code has run to its end. Laravel also deletes jobs that it has skipped. */
    private bool $completed = false;

    /** Unlike isReleased, this is not true of a buried job. */
    private bool $retrying = false;

    /** The worker has caught an exception, so none of the job's code is left to run. */
    private bool $caught = false;

    private ?Throwable $exception = null;

    private bool $reported = false;

    public function __construct(BeanstalkdJob $job, private readonly Connection $connection)
    {
        parent::__construct($job->container, $job->pheanstalk, $job->job, $job->connectionName, $job->queue);
    }

    public function delete(): void
    {
        $report = match (true) {
            $this->exception !== null => $this->conclude(Outcome::Failed, $this->exception),
            $this->completed && ! $this->isReleased() && ! $this->hasFailed() => $this->conclude(Outcome::Succeeded),
            default => null,
        };
        $this->connection->withReport($report, parent::delete(...));
    }

    /** @param int $delay */
    public function release($delay = 0): void
    {
        $this->retrying = true;
        // A job that releases itself may yet throw or fail, so its report waits for the attempt's end.
        $report = $this->caught ? $this->conclude(Outcome::Retried, $this->exception) : null;
        $this->connection->withReport($report, fn () => parent::release($delay));
    }

    /** @param Throwable|null $e */
    public function fail($e = null): void
    {
        $this->exception = $e instanceof Throwable ? $e : new ManuallyFailedException();
        parent::fail($e);
    }

    public function exceptionOccurred(Throwable $e): void
    {
        $this->caught = true;
        $this->exception = $e;
    }

    /** Reports what the delete or release has not. */
    public function attempted(): void
    {
        $this->send(match (true) {
            $this->isDeleted() && $this->exception !== null => $this->conclude(Outcome::Failed, $this->exception),
            $this->retrying && ! $this->isDeleted() => $this->conclude(Outcome::Retried, $this->exception ?? 'Released by the job or its middleware'),
            $this->isDeleted() && $this->ranNamedHandler() => $this->conclude(Outcome::Succeeded),
            default => null,
        });
        $this->reported = true; // the timeout's alarm can still go off, while the worker rests
        $this->exception = null; // its trace may refer to this job
    }

    /** The worker is about to kill itself, which makes the job ready again if it is still there. */
    public function timedOut(Throwable $e): void
    {
        $this->send($this->conclude($this->isDeleted() ? Outcome::Failed : Outcome::Retried, $e));
    }

    /** @param string $class */
    protected function resolve($class): mixed
    {
        // An application that binds its own handler keeps it as it is.
        if ($class !== CallQueuedHandler::class || $this->container->bound($class)) {
            return parent::resolve($class);
        }
        // The job holds its handler. In a cycle, thousands of bodies would wait for PHP's collector.
        $job = WeakReference::create($this);
        $bus = new ObservedBus($this->container->make(Dispatcher::class), static fn (?Throwable $e) => $job->get()?->handled($e));

        return $this->container->make($class, ['dispatcher' => $bus]);
    }

    private function handled(?Throwable $e): void
    {
        if (! $this->hasFailed()) {
            $this->completed = $e === null;
            $this->exception = $e;
        }
    }

    /** A handler that was pushed as 'Class@method' has no other way to succeed than to delete its job. */
    private function ranNamedHandler(): bool
    {
        return $this->instance !== null && ! $this->instance instanceof CallQueuedHandler;
    }

    /** Returns the attempt's one report, or null if it has had it. */
    private function conclude(Outcome $outcome, Throwable|string $reason = ''): ?Report
    {
        if ($this->reported) {
            return null;
        }
        $this->reported = true;

        return new Report($this->getJobId(), $outcome, $reason);
    }

    private function send(?Report $report): void
    {
        if ($report !== null) {
            $this->connection->report($report);
        }
    }
}
