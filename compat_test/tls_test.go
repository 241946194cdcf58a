package compat_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// serveMutualTLS starts a server whose rules admit one certificate, and returns
// its address for TLS, the authority's file and that certificate.
func serveMutualTLS(t *testing.T) (address, ca string, client testbed.Certificate) {
	t.Helper()
	authority, address := testbed.NewAuthority(t), "127.0.0.1:"+testbed.FreePort(t)
	rules := testbed.File(t, "b.toml", "[[access]]\ncertificate = 'app'\nmatch = 'emails'\nallow = ['produce', 'consume']\n")
	testbed.Start(t, append(authority.Issue("server").Flags(address), "--tls-client-ca", authority.Cert, "--config", rules)...)
	return address, authority.Cert, authority.Issue("app")
}

func workEmails(app *laravelApp) {
	app.t.Helper()
	app.push("--queue=emails", "a", "b")
	app.work("--queue=emails")
	app.expectRecord("a#1", "b#1")
}

func TestLaravelOverMutualTLS(t *testing.T) {
	onEachPHP(t, func(t *testing.T, php phpStack) {
		t.Parallel()
		address, ca, client := serveMutualTLS(t)
		trusting := func(ca string) *laravelApp {
			return php.newLaravelApp(t, address, "APP_BOOT="+snippet(t, "security.md", "PHP with a certificate", "php",
				"/etc/app/servers.crt", ca, "/etc/app/app.crt", client.Cert, "/etc/app/app.key", client.Key))
		}
		workEmails(trusting(ca))
		expectFailure(t, trusting(testbed.NewAuthority(t).Cert).command("push", "--queue=emails", "a"), "certificate verify failed")
	})
}

func TestPheanstalkWithItsOwnTLS(t *testing.T) {
	t.Parallel()
	currentPHP.need(t)
	authority, port := testbed.NewAuthority(t), testbed.FreePort(t)
	testbed.Start(t, authority.Issue("server").Flags("127.0.0.1:"+port)...)
	code := `require "Pheanstalk/autoload.php";` +
		snippet(t, "security.md", "PHP without a certificate", "php", "10.0.0.5", "127.0.0.1", "11301", port) +
		`$queue->put("hello"); echo $queue->reserve()->getData();`
	trusting := func(ca string) *exec.Cmd {
		return exec.Command(currentPHP.interpreter, "-d", "openssl.cafile="+ca, "-r", code)
	}
	expectEqual(t, runToSuccess(t, trusting(authority.Cert)), "hello")
	expectFailure(t, trusting(testbed.NewAuthority(t).Cert), "ConnectionException")
}

// The tunnel's configuration is the one in the manual.
func TestLaravelThroughStunnel(t *testing.T) {
	t.Parallel()
	stunnel := testbed.Program(t, "stunnel4")
	manual, err := os.ReadFile("../docs/security.md")
	if err != nil {
		t.Fatal(err)
	}
	_, config, _ := strings.Cut(string(manual), "```ini\n")
	config, _, _ = strings.Cut(config, "```")

	address, ca, client := serveMutualTLS(t)
	near := "127.0.0.1:" + testbed.FreePort(t)
	config = strings.NewReplacer(
		"127.0.0.1:11300", near, "10.0.0.5:11301", address, "10.0.0.5", "127.0.0.1",
		"/etc/stunnel/servers.crt", ca, "/etc/stunnel/app.crt", client.Cert, "/etc/stunnel/app.key", client.Key,
	).Replace(config)
	if !strings.Contains(config, "accept = "+near) || !strings.Contains(config, "connect = "+address) {
		t.Fatalf("the manual's addresses have changed:\n%s", config)
	}
	testbed.Spawn(t, exec.Command(stunnel, testbed.File(t, "stunnel.conf", fmt.Sprint("foreground = yes\nsyslog = no\n", config))))
	testbed.Eventually(t, "stunnel to listen", func() bool {
		conn, err := net.Dial("tcp", near)
		return err == nil && conn.Close() == nil
	})
	workEmails(newLaravelApp(t, near))
}
