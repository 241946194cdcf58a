<?php

require __DIR__.'/../symfony/autoload.php';
require __DIR__.'/../symfony/Messenger.php';
require __DIR__.'/../scenario.php';

use Symfony\Component\Messenger\Exception\TransportException;

main(['every call' => function (string $host, int $port) {
    $app = new Messenger($host, $port);
    throws(TransportException::class, fn () => $app->bus->dispatch(new Task('first')));
    throws(TransportException::class, fn () => $app->transports->get('async')->get());
    throws(TransportException::class, fn () => $app->transports->get('async')->getMessageCount());
}]);
