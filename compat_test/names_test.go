package compat_test

import (
	"os/exec"
	"strings"
	"testing"
)

// A console lists the tubes, and then asks for each by the name that its stats gave.
func TestPheanstalkReadsEveryTubesName(t *testing.T) {
	const script = `require "Pheanstalk/autoload.php";
		[$host, $port] = explode(":", $argv[1]);
		$queue = Pheanstalk\Pheanstalk::create($host, (int) $port);
		$typed = class_exists(Pheanstalk\Values\TubeName::class);
		foreach (array_slice($argv, 2) as $name) {
			$queue->useTube($typed ? new Pheanstalk\Values\TubeName($name) : $name);
			$tube = $queue->statsJob($queue->put("x"))->tube;
			echo $queue->statsTube($tube)->name, " ";
		}`
	const names = "emails 2024 007 1e3 true no null +1 $x "
	onEachPHP(t, func(t *testing.T, php phpStack) {
		args := append([]string{"-r", script, serve(t).addr}, strings.Fields(names)...)
		expectEqual(t, strings.TrimSpace(runToSuccess(t, exec.Command(php.interpreter, args...))), strings.TrimSpace(names))
	})
}
