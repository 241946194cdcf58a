<?php

require __DIR__.'/autoload.php';
require __DIR__.'/Messenger.php';
require __DIR__.'/../scenario.php';

use Pheanstalk\Pheanstalk;
use Symfony\Component\Messenger\Envelope;
use Symfony\Component\Messenger\Exception\MessageDecodingFailedException;
use Symfony\Component\Messenger\Exception\TransportException;
use Symfony\Component\Messenger\Stamp\DelayStamp;

/** Requires that so many jobs were put, and that none is left. */
function finished(string $host, int $port, int $jobs): void
{
    has(Pheanstalk::create($host, $port)->stats(), [
        'total-jobs' => "$jobs", 'current-jobs-ready' => '0', 'current-jobs-reserved' => '0',
        'current-jobs-delayed' => '0', 'current-jobs-buried' => '0',
    ]);
}

main([
    'dispatch and consume' => function (string $host, int $port) {
        $app = new Messenger($host, $port);
        $async = $app->transports->get('async');
        same($async->getMessageCount(), 0);
        same($async->get(), []);
        $app->bus->dispatch(new Task('first'));
        $app->bus->dispatch(new Task('second'));
        $app->transports->get('urgent')->send(new Envelope(new Task('urgent')));
        same($async->getMessageCount(), 2);
        same($app->consume(3, ['urgent', 'async']), ['urgent', 'first', 'second']);
        finished($host, $port, 3);
    },

    'a delay ends a blocking receive' => function (string $host, int $port) {
        $app = new Messenger($host, $port, 'timeout=30');
        $start = hrtime(true);
        $app->bus->dispatch(new Task('later'), [new DelayStamp(1000)]);
        same($app->consume(1), ['later']);
        same(hrtime(true) - $start >= 1e9, true);
        has(Pheanstalk::create($host, $port)->stats(), ['cmd-reserve-with-timeout' => '1']);
        finished($host, $port, 1);
    },

    'a retry is a new job' => function (string $host, int $port) {
        $app = new Messenger($host, $port);
        $app->bus->dispatch(new Task('flaky', failures: 1));
        $app->bus->dispatch(new Task('sound'));
        same($app->consume(3), ['flaky', 'sound', 'flaky']);
        finished($host, $port, 3);
    },

    'the failure transport' => function (string $host, int $port) {
        $app = new Messenger($host, $port);
        $app->bus->dispatch(new Task('doomed', failures: 3));
        same($app->consume(3), ['doomed', 'doomed', 'doomed']);
        $failed = $app->transports->get('failed');
        [$envelope] = $failed->get();
        same($envelope->getMessage()->name, 'doomed');
        $failed->reject($envelope);
        finished($host, $port, 4);
    },

    'a message that outlives its ttr goes to another worker' => function (string $host, int $port) {
        $slow = new Messenger($host, $port, 'ttr=1');
        $slow->bus->dispatch(new Task('slow'));
        $async = $slow->transports->get('async');
        [$envelope] = $async->get();
        same((new Messenger($host, $port, 'timeout=30'))->consume(1), ['slow']);
        throws(TransportException::class, fn () => $async->ack($envelope));
        finished($host, $port, 1);
    },

    'bad messages' => function (string $host, int $port) {
        $app = new Messenger($host, $port);
        Pheanstalk::create($host, $port)->useTube('async')->put('{"body": "", "headers": []}');
        throws(MessageDecodingFailedException::class, fn () => $app->transports->get('async')->get());
        throws(TransportException::class, fn () => $app->bus->dispatch(new Task(str_repeat('x', 65536))));
        finished($host, $port, 1);
    },
]);
