<?php

// Usage: consume.php HOST:PORT dispatch COUNT, or consume.php HOST:PORT messenger:consume async.
// The handler prints the name of each message.

use Symfony\Component\Console\Application;
use Symfony\Component\EventDispatcher\EventDispatcher;
use Symfony\Component\Messenger\Command\ConsumeMessagesCommand;
use Symfony\Component\Messenger\EventListener\StopWorkerOnSigtermSignalListener;
use Symfony\Component\Messenger\Handler\HandlersLocator;
use Symfony\Component\Messenger\MessageBus;
use Symfony\Component\Messenger\Middleware\HandleMessageMiddleware;
use Symfony\Component\Messenger\RoutableMessageBus;

require __DIR__ . '/autoload.php';
require 'Symfony/Component/Console/autoload.php';
require __DIR__ . '/Messenger.php';

// The console needs these to measure its ASCII banner, and PHP may lack the extension intl.
if (!class_exists(Normalizer::class)) {
    final class Normalizer
    {
        public const NFD = 4, NFKD = 8, NFC = 16, NFKC = 32;
    }

    function normalizer_is_normalized(): bool
    {
        return true;
    }
}

[$host, $port] = explode(':', array_splice($_SERVER['argv'], 1, 1)[0]);
$messenger = new Messenger($host, (int) $port, 'timeout=1');
if ($_SERVER['argv'][1] === 'dispatch') {
    foreach (range(1, (int) $_SERVER['argv'][2]) as $number) {
        $messenger->bus->dispatch(new Task("task-$number"));
    }
    exit;
}

$handler = function (Task $task): void {
    echo "began $task->name\n";
    while (!file_exists(getenv('AWAITED_FILE'))) {
        usleep(10_000);
    }
    echo "ended $task->name\n";
};
$bus = new MessageBus([new HandleMessageMiddleware(new HandlersLocator([Task::class => [$handler]]))]);
$events = new EventDispatcher();
if (class_exists(StopWorkerOnSigtermSignalListener::class)) { // later versions do this in the command
    $events->addSubscriber(new StopWorkerOnSigtermSignalListener());
}
$application = new Application();
$application->setDispatcher($events);
$command = new ConsumeMessagesCommand(new RoutableMessageBus(new Services([]), $bus), $messenger->transports, $events, null, ['async']);
$application->addCommands([$command]);
$application->run();
