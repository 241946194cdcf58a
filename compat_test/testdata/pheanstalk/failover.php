<?php
// Takes HOST and PORT. It holds a job, waits for a line of input, and goes on
// as if nothing had happened meanwhile.

require 'Pheanstalk/autoload.php';
require __DIR__.'/../scenario.php';

$queue = Pheanstalk\Pheanstalk::create($argv[1], (int) $argv[2]);
$queue->useTube('emails')->watchOnly('emails');
$queue->put('before', 0, 0, 3600);
$held = $queue->reserve();
$connections = $queue->stats()['total-connections'];
echo "holding\n";
fgets(STDIN);

same($queue->put('after')->getId(), 2);
same($queue->listTubeUsed(true), 'emails');
$queue->touch($held);
$queue->delete($held);
same($queue->reserveWithTimeout(0)->getData(), 'after');
has($queue->stats(), ['total-connections' => $connections]);
echo "passed\n";
