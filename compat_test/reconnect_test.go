package compat_test

import (
	"os/exec"
	"testing"

	"beanpole/internal/test/testbed"
)

// The docs warn of this, and name access rules as a guard.
func TestPheanstalk4WatchesDefaultAgainAfterItReconnects(t *testing.T) {
	t.Parallel()
	pheanstalk.need(t)
	const rule = "[[access]]\nnetwork = '127.0.0.1'\n"
	for want, config := range map[string]string{
		"stray": "",
		"email": rule + "match = '*'\nallow = ['produce']\n" + rule + "match = 'emails'\nallow = ['consume']\n",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := serve(t, "--config", testbed.File(t, "b.toml", config))
			c := testbed.Dial(t, s.addr)
			c.Put(0, 0, 60, "stray")
			c.Expect("use emails", "USING emails")
			c.Put(1, 0, 60, "email")

			cmd := exec.Command("php", "-r", `require "Pheanstalk/autoload.php";
				[$host, $port] = explode(":", $argv[1]);
				$queue = Pheanstalk\Pheanstalk::create($host, (int) $port)->watchOnly("emails");
				echo "watching ";
				fgets(STDIN);
				echo @$queue->watchOnly("emails")->reserveWithTimeout(0)->getData();`, s.addr)
			resume, err := cmd.StdinPipe()
			if err != nil {
				t.Fatal(err)
			}
			worker := testbed.Spawn(t, cmd)
			worker.AwaitLog("watching")
			s.crash()
			_ = resume.Close()
			expectSuccess(t, worker)
			expectEqual(t, worker.Log(), "watching "+want)
		})
	}
}
