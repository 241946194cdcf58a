<?php
// Takes a server and steps. A step that is a number runs a
// worker for so many deliveries, and prints them. Any other is NAME:FAILURES:FOLLOW-UPS,
// and dispatches that task.

require __DIR__.'/../symfony/autoload.php';
require __DIR__.'/../symfony/Messenger.php';
require __DIR__.'/../scenario.php';

use Symfony\Component\Messenger\Exception\TransportException;

[$host, $port] = explode(':', $argv[1]);
foreach (array_slice($argv, 2) as $step) {
    $app = new Messenger($host, (int) $port);
    try {
        if (is_numeric($step)) {
            echo implode(' ', $app->consume((int) $step));
        } else {
            $app->bus->dispatch(new Task(...explode(':', $step)));
        }
    } catch (TransportException) {
        echo '(refused) ';
    }
}
