<?php
// Takes a server and a command. One receiver hangs with a message, the command takes that from
// it, and another gets it. Prints the job's state after the first one's late ack, and what a
// worker then handles.

require __DIR__.'/autoload.php';
require __DIR__.'/Messenger.php';

use Symfony\Component\Messenger\Exception\TransportException;

[$host, $port] = explode(':', $argv[1]);
$operator = fsockopen($host, (int) $port);
$describe = function (string $key) use ($operator): string {
    fwrite($operator, "describe-job 1\r\n");
    $size = (int) substr(fgets($operator), 3);
    preg_match("/^$key: (.*)$/m", stream_get_contents($operator, $size + 2), $found);

    return $found[1];
};
$take = function (int $id, string $command) use ($operator): void {
    fwrite($operator, "$command $id\r\n");
    echo trim(fgets($operator)), ' ';
};

[$hung, $next] = [new Messenger($host, (int) $port), new Messenger($host, (int) $port)];
$hung->bus->dispatch(new Task('a'));
[$envelope] = [...$hung->transports->get('async')->get()];
$take('disconnect' === $argv[2] ? (int) $describe('holder') : 1, $argv[2]);
[$again] = [...$next->transports->get('async')->get()];
try {
    $hung->transports->get('async')->ack($envelope);
} catch (TransportException) {
}
echo $describe('state'), ' ';
$take(1, 'release-job');
echo implode(' ', $next->consume(1));
