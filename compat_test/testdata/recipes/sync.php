<?php
// One cron run of docs/recipes.md's endless sync. It prints the records that it works.
// Its arguments are the server, how many records it has time for, and the recipe's loop.

require 'Pheanstalk/autoload.php';
require __DIR__.'/../scenario.php';

/** Returns whether the record still exists. */
function syncRecord(string $record): bool
{
    echo "$record ";

    return $record !== 'gone';
}

/** Stands in for a cron run's time limit, by ending the loop after some reserves. */
final class LimitedQueue
{
    public function __construct(private Pheanstalk\Pheanstalk $queue, private int $turns)
    {
    }

    public function __call(string $method, array $args): mixed
    {
        return $method === 'reserveWithTimeout' && $this->turns-- === 0 ? null : $this->queue->$method(...$args);
    }
}

[$host, $port] = explode(':', $argv[1]);
$queue = new LimitedQueue(Pheanstalk\Pheanstalk::create($host, (int) $port), (int) $argv[2]);
eval($argv[3]);
