<?php

declare(strict_types=1);

namespace Beanpole\Laravel;

use Generator;
use Illuminate\Queue\Jobs\InspectedJob;
use Pheanstalk\Values\JobState;
use Pheanstalk\Values\Timeout;
use Pheanstalk\Values\TubeName;
use RuntimeException;

/** Counts, lists and flushes the server's tubes. A tube that does not exist is an empty one. */
final readonly class Tubes
{
    private const int PAGE_SIZE = 1000;

    /** A flush answers only when the last job is gone. */
    private const int FLUSH_SECONDS = 600;

    public function __construct(private Connection $connection)
    {
    }

    /** Counts a tube's jobs, or without one the whole server's. */
    public function count(?TubeName $tube, JobState ...$states): int
    {
        $stats = $this->ask($tube === null ? 'stats' : "stats-tube $tube")?->dictionaries()[0];

        return array_sum(array_map(static fn (JobState $state) => (int) ($stats["current-jobs-$state->value"] ?? 0), $states));
    }

    /** Returns the longest that a job has been ready, in seconds, or null if none is or the server cannot tell. */
    public function longestWait(TubeName $tube): ?int
    {
        $stats = $this->connection->ask("describe-tube $tube")->dictionaries()[0] ?? [];

        return isset($stats['oldest']) && $stats['current-jobs-ready'] > 0 ? (int) $stats['oldest'] : null;
    }

    /** @return Generator<InspectedJob> in the order of service */
    public function jobs(TubeName $tube, JobState $state): Generator
    {
        $firstPage = "list-jobs $tube $state->value ".self::PAGE_SIZE;
        for ($command = $firstPage; $page = $this->ask($command)?->dictionaries(); $command = "$firstPage ".end($page)['cursor']) {
            foreach ($page as $job) {
                // The job may have finished since it was listed.
                if (($body = $this->ask("peek {$job['id']}")?->body) !== null) {
                    // Another program's job is listed with an empty payload.
                    $payload = isset(json_decode($body, true)['job']) ? $body : '{}';
                    yield InspectedJob::fromPayload($payload, (int) $job['reserves'], $tube->value);
                }
            }
        }
    }

    /** Deletes the jobs that no worker holds, and returns how many they were. */
    public function flush(TubeName $tube): int
    {
        $reply = $this->ask("flush-tube $tube", new Timeout(self::FLUSH_SECONDS));

        return $reply === null ? 0 : (int) substr($reply->line, strlen('FLUSHED '));
    }

    /** Returns null for a tube or job that is not there. */
    private function ask(string $command, ?Timeout $longer = null): ?Reply
    {
        $reply = $this->connection->ask($command, $longer);
        $refusal = "The queue server answered \"$command\" with $reply->line.";

        return match (explode(' ', $reply->line)[0]) {
            'OK', 'FOUND', 'FLUSHED' => $reply,
            'NOT_FOUND' => null,
            'UNKNOWN_COMMAND' => throw new RuntimeException("$refusal This needs beanpole; beanstalkd cannot do it."),
            'INTERNAL_ERROR' => throw new RuntimeException("$refusal Its access rules may deny this; its log has the reason."),
            default => throw new RuntimeException($refusal),
        };
    }
}
