//go:build unix

package compat_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

// This runs the manual's own commands, with free ports in place of its fixed ones.
func TestClusterExampleWithTLSAndAccessRules(t *testing.T) {
	t.Parallel()
	testbed.Program(t, "openssl")
	const heading = "With TLS and access rules"
	dir := filepath.Dir(testbed.File(t, "beanpole.toml", snippet(t, "cluster.md", heading, "toml")))
	if err := os.Symlink(testbed.Binary(t), filepath.Join(dir, "beanpole")); err != nil {
		t.Fatal(err)
	}
	var oldNew []string
	for _, port := range []string{"11301", "11302", "11303", "11401", "11402", "11403"} {
		oldNew = append(oldNew, port, testbed.FreePort(t))
	}
	shell := func(script string) *exec.Cmd {
		cmd := exec.Command("sh", "-ec", strings.NewReplacer(oldNew...).Replace(script))
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "PATH="+dir+":"+os.Getenv("PATH"))
		return cmd
	}

	start := shell(snippet(t, "security.md", "Certificates", "sh") + snippet(t, "cluster.md", heading, "sh") + "wait")
	start.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	nodes := testbed.Spawn(t, start)
	t.Cleanup(func() { _ = syscall.Kill(-nodes.Pid(), syscall.SIGKILL) })
	nodes.AwaitLog("the cluster has a leader")
	for _, port := range []string{"11301", "11302", "11303"} {
		probe := "beanpole tubes --tls-ca servers.crt --tls-cert app.crt --tls-key app.key --server tls:127.0.0.1:" + port
		testbed.Eventually(t, "a node to serve", func() bool { return shell(probe).Run() == nil })
	}

	commands := snippet(t, "cluster.md", heading+"\n.*?Once the cluster has formed,[^\n]*", "sh")
	session := testbed.Spawn(t, shell(commands))
	if code := session.Wait(); code == 0 || !strings.Contains(session.Log(), "leader") || !strings.Contains(session.Log(), "hello") {
		t.Errorf("the commands ended with %d, want a status, a job and then a denial", code)
	}
	nodes.AwaitLog("needs the right to produce the tube payments")

	asApp := "beanpole cluster status --peer 127.0.0.1:11401 --peer-cert app.crt --peer-key app.key --peer-ca servers.crt"
	expectFailure(t, shell(asApp), "certificate")
}
