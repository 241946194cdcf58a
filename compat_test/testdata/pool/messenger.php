<?php
// Sends two tasks to the transport urgent, and prints what a worker of async then handles.

require __DIR__.'/../symfony/autoload.php';
require __DIR__.'/../symfony/Messenger.php';
require __DIR__.'/../scenario.php';

use Symfony\Component\Messenger\Envelope;

[$host, $port] = explode(':', $argv[1]);
$app = new Messenger($host, (int) $port);
foreach ([new Task('flaky', 1), new Task('broken', 9)] as $task) {
    $app->transports->get('urgent')->send(new Envelope($task));
}
echo implode(' ', $app->consume(5));
