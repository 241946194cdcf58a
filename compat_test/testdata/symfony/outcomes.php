<?php

// Fails one message for good, and another once. The second is no UTF-8, so it goes in base64.

require __DIR__.'/autoload.php';
require __DIR__.'/Messenger.php';
require 'Symfony/Component/ErrorHandler/autoload.php';

[$host, $port] = explode(':', $argv[1]);
$app = new Messenger($host, (int) $port);
$app->bus->dispatch(new Task('doomed', failures: 3));
$app->consume(3);
$app->bus->dispatch(new Task("flaky\xff", failures: 1, followUps: 1));
$app->consume(4);
