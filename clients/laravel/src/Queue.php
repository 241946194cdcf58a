<?php

declare(strict_types=1);

namespace Beanpole\Laravel;

use Illuminate\Contracts\Queue\ClearableQueue;
use Illuminate\Queue\BeanstalkdQueue;
use Illuminate\Queue\Jobs\InspectedJob;
use Illuminate\Support\Collection;
use Pheanstalk\Pheanstalk;
use Pheanstalk\Values\JobState;
use Pheanstalk\Values\TubeName;
use UnitEnum;

/** The stock driver, with jobs that report their outcomes, and with the methods that it leaves empty. */
final class Queue extends BeanstalkdQueue implements ClearableQueue
{
    private readonly Tubes $tubes;

    /** The other parameters are the stock driver's, and as loosely typed as a config's values. */
    public function __construct(private readonly Connection $connection, $default, $timeToRun, $blockFor, $dispatchAfterCommit)
    {
        parent::__construct(Pheanstalk::createWithFactory($connection), $default, $timeToRun, $blockFor, $dispatchAfterCommit);
        $this->tubes = new Tubes($connection);
    }

    public function pop($queue = null): ?Job
    {
        $job = parent::pop($queue);

        return $job === null ? null : new Job($job, $this->connection);
    }

    public function clear($queue): int
    {
        return $this->tubes->flush($this->tube($queue));
    }

    public function creationTimeOfOldestPendingJob($queue = null): ?int
    {
        $seconds = $this->tubes->longestWait($this->tube($queue));

        return $seconds === null ? null : $this->currentTime() - $seconds;
    }

    public function size($queue = null): int
    {
        return $this->tubes->count($this->tube($queue), JobState::READY, JobState::DELAYED, JobState::RESERVED);
    }

    public function pendingSize($queue = null): int
    {
        return $this->tubes->count($this->tube($queue), JobState::READY);
    }

    public function delayedSize($queue = null): int
    {
        return $this->tubes->count($this->tube($queue), JobState::DELAYED);
    }

    public function reservedSize($queue = null): int
    {
        return $this->tubes->count($this->tube($queue), JobState::RESERVED);
    }

    public function totalSize(): int
    {
        return $this->tubes->count(null, JobState::READY, JobState::DELAYED, JobState::RESERVED);
    }

    public function totalPendingSize(): int
    {
        return $this->tubes->count(null, JobState::READY);
    }

    public function totalDelayedSize(): int
    {
        return $this->tubes->count(null, JobState::DELAYED);
    }

    public function totalReservedSize(): int
    {
        return $this->tubes->count(null, JobState::RESERVED);
    }

    public function pendingJobs($queue = null): Collection
    {
        return $this->jobs([$this->tube($queue)], JobState::READY);
    }

    public function delayedJobs($queue = null): Collection
    {
        return $this->jobs([$this->tube($queue)], JobState::DELAYED);
    }

    public function reservedJobs($queue = null): Collection
    {
        return $this->jobs([$this->tube($queue)], JobState::RESERVED);
    }

    public function allPendingJobs(): Collection
    {
        return $this->jobs($this->pheanstalk->listTubes(), JobState::READY);
    }

    public function allDelayedJobs(): Collection
    {
        return $this->jobs($this->pheanstalk->listTubes(), JobState::DELAYED);
    }

    public function allReservedJobs(): Collection
    {
        return $this->jobs($this->pheanstalk->listTubes(), JobState::RESERVED);
    }

    /**
     * @param iterable<TubeName> $tubes
     *
     * @return Collection<int, InspectedJob>
     */
    private function jobs(iterable $tubes, JobState $state): Collection
    {
        return Collection::make($tubes)->flatMap(fn (TubeName $tube) => [...$this->tubes->jobs($tube, $state)]);
    }

    private function tube(UnitEnum|string|int|null $queue): TubeName
    {
        return new TubeName($this->getQueue($queue));
    }
}
