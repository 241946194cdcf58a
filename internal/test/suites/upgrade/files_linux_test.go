package upgrade_test

import (
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"beanpole/internal/test/testbed"
)

const (
	policies = `
[[tube]]
match = "default"
max_jobs = 1

[[schedule]]
name = "report"
cron = "@yearly"
tube = "reports"
body = "run"
`
	accessRules = `
[[access]]
network = "127.0.0.1"
match = "*"
allow = ["produce", "administer"]

[[access]]
network = "127.0.0.2"
match = "*"
allow = ["consume"]
`
	denied = "INTERNAL_ERROR"
	secret = "0123456789abcdef0123"
)

func (i *install) dialFrom(address string) *testbed.Client {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(address)}}
	conn, err := dialer.Dial("tcp", i.Addr)
	check(i.t, err)
	return testbed.NewClient(i.t, conn)
}

func TestTheRulesStayIfTheConfigFileBreaksAfterTheCheck(t *testing.T) {
	t.Parallel()
	config := testbed.File(t, "c.toml", policies+accessRules)
	s := start(t, "--config", config)
	s.Dial().Put(0, 0, 60, "x")
	for range 2 { // the second program hands on what it was handed
		check(t, os.WriteFile(config, nil, 0o600))
		s.putWith("echo broken >"+config, "")
		s.run("upgrade", 1, upgraded, "c.toml:1")
		c := s.Dial()
		c.Expect(testbed.PutCommand(0, 0, 60, "y"), "OUT_OF_MEMORY")
		c.Expect("reserve", denied)
		if _, list := c.Do("list-schedules"); !strings.Contains(list, "next:") {
			t.Errorf("the schedules are %q", list)
		}
		s.dialFrom("127.0.0.3").Expect("peek 1", denied)
	}
	s.dialFrom("127.0.0.2").Expect("reserve", "RESERVED 1 1")
}

func TestRulesThatTheReleaseDoesNotHandOverFailClosed(t *testing.T) {
	t.Parallel()
	upgradeRelease := func(rules string, connected bool) (s *install, config string) {
		config = testbed.File(t, "c.toml", rules)
		s = startProgram(t, testbed.Released(t), "--config", config)
		c := s.Dial()
		if c.Put(0, 0, 60, "x"); !connected {
			c.Answers("quit")
		}
		s.putWith("echo broken >"+config, "")
		s.upgrade()
		return s, config
	}

	s, config := upgradeRelease(policies+accessRules, true)
	s.AwaitLog("has not handed over its access rules")
	s.Dial().Expect(testbed.PutCommand(0, 0, 60, "y"), "OUT_OF_MEMORY")
	s.Dial().Expect("reserve", denied)
	worker := s.dialFrom("127.0.0.2")
	worker.Expect("stats", denied)
	check(t, os.WriteFile(config, []byte(policies+accessRules), 0o600))
	s.run("reload", 0)
	worker.Expect("reserve", "RESERVED 1 1")

	s, _ = upgradeRelease(policies+accessRules, false)
	s.Dial().Expect("peek 1", denied)

	s, _ = upgradeRelease(policies, true) // its client shows that there were no access rules
	s.dialFrom("127.0.0.3").Expect("reserve", "RESERVED 1 1")
}

func TestSecretsThatBreakAfterTheCheck(t *testing.T) {
	t.Parallel()
	for name, program := range map[string]string{"stay": testbed.Binary(t), "of the release admit nobody": testbed.Released(t)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			authority, address, site := testbed.NewAuthority(t), "127.0.0.1:"+testbed.FreePort(t), "127.0.0.1:"+testbed.FreePort(t)
			cert, own := authority.Issue("server"), authority.Issue("app")
			password, tokens := testbed.File(t, "password", "sesame"), testbed.File(t, "tokens", "deploy read-only "+secret)
			s := startProgram(t, program, append(cert.Flags(address), "--tls-client-ca", authority.Cert,
				"--http", site, "--http-password-file", password, "--http-token-file", tokens)...)
			c := s.Dial()
			c.Put(0, 0, 60, "x")
			files := strings.Join([]string{cert.Key, authority.Cert, password, tokens}, " ")
			s.putWith("for f in "+files+"; do mv $f $f.away; done", "")
			s.upgrade()
			c.Expect("peek 1", "FOUND 1 1")

			admits := func(user, password string) bool {
				request, err := http.NewRequest(http.MethodGet, "http://"+site+"/metrics", nil)
				check(t, err)
				request.SetBasicAuth(user, password)
				response, err := http.DefaultClient.Do(request)
				check(t, err)
				check(t, response.Body.Close())
				return response.StatusCode == http.StatusOK
			}
			overTLS := func(own ...testbed.Certificate) bool {
				return testbed.DialTLS(t, address, authority.Trust(own...)).Answers("list-tube-used")
			}
			if want := name == "stay"; admits("", "sesame") != want || admits("deploy", secret) != want || overTLS(own) != want {
				t.Errorf("the password, the token and the certificate should all admit: %t", want)
			}
			if admits("", "") || overTLS() {
				t.Error("a client without a secret is admitted")
			}

			for file := range strings.FieldsSeq(files) {
				check(t, os.Rename(file+".away", file))
			}
			s.Signal(syscall.SIGHUP)
			s.AwaitLog("reloaded the token file")
			if !admits("deploy", secret) || !overTLS(own) {
				t.Error("a reload has not brought the token and the certificate back")
			}
		})
	}
}
