<?php

require 'Pheanstalk/autoload.php';
require __DIR__.'/../scenario.php';

use Pheanstalk\Exception\ServerInternalErrorException;
use Pheanstalk\JobId;
use Pheanstalk\Pheanstalk;

main(['every call' => function (string $host, int $port) {
    $queue = Pheanstalk::create($host, $port);
    $job = new JobId(1);
    foreach ([
        'put' => ['x'], 'watch' => ['emails'], 'reserve' => [], 'reserveWithTimeout' => [0],
        'delete' => [$job], 'release' => [$job], 'bury' => [$job], 'touch' => [$job], 'kickJob' => [$job],
        'peek' => [$job], 'peekReady' => [], 'kick' => [1], 'pauseTube' => ['default', 1],
        'stats' => [], 'statsJob' => [$job], 'statsTube' => ['default'], 'listTubes' => [],
    ] as $method => $arguments) {
        throws(ServerInternalErrorException::class, fn () => $queue->$method(...$arguments));
    }
}]);
