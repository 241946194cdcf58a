<?php

require 'Pheanstalk/autoload.php';
require __DIR__.'/../scenario.php';

use Pheanstalk\Exception\DeadlineSoonException;
use Pheanstalk\Exception\JobNotFoundException;
use Pheanstalk\Exception\JobTooBigException;
use Pheanstalk\Exception\ServerBadFormatException;
use Pheanstalk\Exception\ServerException;
use Pheanstalk\JobId;
use Pheanstalk\Pheanstalk;
use Pheanstalk\SocketFactory;

main([
    'life of a job' => function (string $host, int $port) {
        $queue = Pheanstalk::create($host, $port);
        $job = $queue->put('hello', 10, 0, 3600);
        same($job->getId(), 1);
        same($queue->peekReady()->getData(), 'hello');
        same($queue->reserve()->getId(), 1);
        $queue->touch($job);
        $queue->release($job, 20, 3600);
        same($queue->peekDelayed()->getId(), 1);
        $queue->kickJob($job);
        same($queue->reserveWithTimeout(0)->getData(), 'hello');
        $queue->bury($job, 30);
        same($queue->peekBuried()->getId(), 1);
        same($queue->kick(10), 1);
        same($queue->peek($job)->getData(), 'hello');

        same(count($queue->statsJob($job)), 14);
        has($queue->statsJob($job), [
            'id' => '1', 'tube' => 'default', 'state' => 'ready', 'pri' => '30', 'ttr' => '3600',
            'reserves' => '2', 'releases' => '1', 'buries' => '1', 'kicks' => '2', 'timeouts' => '0',
        ]);
        $queue->delete($job);
        has($queue->stats(), ['total-jobs' => '1', 'cmd-delete' => '1', 'current-jobs-ready' => '0']);
    },

    'tubes' => function (string $host, int $port) {
        $queue = Pheanstalk::create($host, $port);
        $queue->useTube('emails')->put('welcome');
        $queue->withUsedTube('007', fn () => $queue->put('secret'));
        same($queue->listTubeUsed(true), 'emails');
        same($queue->listTubes(), ['default', 'emails', '007']);
        same($queue->withWatchedTube('007', fn () => $queue->reserve()->getData()), 'secret');

        same($queue->watchOnly('emails')->listTubesWatched(true), ['emails']);
        same($queue->watch('images')->listTubesWatched(true), ['emails', 'images']);
        same($queue->ignore('images')->listTubesWatched(true), ['emails']);

        $queue->pauseTube('emails', 3600);
        same($queue->reserveWithTimeout(0), null);
        same(count($queue->statsTube('emails')), 14);
        has($queue->statsTube('emails'), ['name' => 'emails', 'pause' => '3600', 'current-jobs-ready' => '1']);
        $queue->resumeTube('emails');
        same($queue->reserveWithTimeout(0)->getData(), 'welcome');
    },

    'errors' => function (string $host, int $port) {
        $queue = Pheanstalk::create($host, $port);
        foreach (['delete', 'release', 'bury', 'touch', 'kickJob', 'peek'] as $method) {
            throws(JobNotFoundException::class, fn () => $queue->$method(new JobId(1)));
        }
        throws(ServerException::class, fn () => $queue->statsJob(new JobId(1)));
        throws(ServerException::class, fn () => $queue->statsTube('absent'));
        throws(ServerException::class, fn () => $queue->pauseTube('absent', 1));
        throws(ServerException::class, fn () => $queue->ignore('default'));
        throws(ServerBadFormatException::class, fn () => $queue->useTube('-dash'));
        throws(JobTooBigException::class, fn () => $queue->put(str_repeat('x', 65536)));
        same([$queue->peekReady(), $queue->peekDelayed(), $queue->peekBuried()], [null, null, null]);
    },

    'a refused body is not run as a command' => function (string $host, int $port) {
        $queue = Pheanstalk::create($host, $port);
        $job = $queue->put('kept');
        throws(ServerBadFormatException::class, fn () => $queue->put('delete 1', 0, -1));
        same($queue->peek($job)->getData(), 'kept');
    },

    'deadline soon' => function (string $host, int $port) {
        $queue = Pheanstalk::create($host, $port);
        $queue->put('slow', 0, 0, 2);
        $queue->reserve();
        throws(DeadlineSoonException::class, fn () => $queue->reserve());
    },

    'any body over each kind of socket' => function (string $host, int $port) {
        foreach ([SocketFactory::SOCKET, SocketFactory::STREAM, SocketFactory::FSOCKOPEN] as $kind) {
            $queue = Pheanstalk::createWithFactory(new SocketFactory($host, $port, 10, $kind));
            foreach (['', 'żółć', str_repeat("\0\xff\r\n.", 13107)] as $body) {
                $queue->put($body);
                $job = $queue->reserve();
                same($job->getData(), $body);
                $queue->delete($job);
            }
        }
    },
]);
