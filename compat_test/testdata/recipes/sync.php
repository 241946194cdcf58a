<?php
// One cron run of docs/recipes.md's endless sync. It prints the records that it works.

require 'Pheanstalk/autoload.php';
require __DIR__.'/../scenario.php';

use Pheanstalk\Pheanstalk;

/** Returns whether the record still exists. */
function syncRecord(string $record): bool
{
    echo "$record ";

    return $record !== 'gone';
}

[$host, $port] = explode(':', $argv[1]);
$queue = Pheanstalk::create($host, (int) $port)->watchOnly('sync');
$stopAt = (int) $argv[2]; // stands in for a cron run's time limit

while ($stopAt-- > 0 && $job = $queue->reserveWithTimeout(0)) {
    syncRecord($job->getData()) ? $queue->release($job) : $queue->delete($job);
}
