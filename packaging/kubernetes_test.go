//go:build linux

package packaging

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

// A statefulSet runs the manifest's containers as processes, each on a loopback address
// of its own. They find each other only by a hosts file, which stands for the cluster's DNS.
type statefulSet struct {
	t        *testing.T
	manifest string
	pods     [3]*pod

	hosts, nsswitch                string // paths
	queuePort, httpPort, peersPort string
	local                          *strings.Replacer // of the manifest's ports and paths
}

type pod struct {
	*testbed.Process
	set              *statefulSet
	name, ip, volume string
	published        string // the address that its name gives, if any
}

func newStatefulSet(t *testing.T) *statefulSet {
	t.Helper()
	manifest, err := os.ReadFile("kubernetes.yaml")
	if err != nil {
		t.Fatal(err)
	}
	s := &statefulSet{
		t: t, manifest: string(manifest),
		hosts: testbed.File(t, "hosts", ""), nsswitch: testbed.File(t, "nsswitch.conf", "hosts: files\n"),
		queuePort: testbed.FreePort(t), httpPort: testbed.FreePort(t), peersPort: testbed.FreePort(t),
	}
	authority := testbed.NewAuthority(t)
	cert := authority.Issue("node", "*.beanpole-nodes")
	s.local = strings.NewReplacer("11380", s.httpPort, "11400", s.peersPort,
		"/etc/beanpole/node.crt", cert.Cert, "/etc/beanpole/node.key", cert.Key, "/etc/beanpole/ca.crt", authority.Cert,
		"/etc/beanpole/password", testbed.File(t, "password", "a password for the test\n"))
	for i := range s.pods {
		s.pods[i] = &pod{set: s, name: fmt.Sprint("beanpole-", i), volume: t.TempDir()}
	}
	if output, err := s.command("-v").CombinedOutput(); err != nil {
		t.Skipf("needs the right to make a mount namespace: %v: %s", err, output)
	}
	return s
}

// command runs beanpole in a mount namespace, where only the set's names resolve.
func (s *statefulSet) command(args ...string) *exec.Cmd {
	const script = `mount --bind "$0" /etc/hosts && mount --bind "$1" /etc/nsswitch.conf && shift && exec "$@"`
	return exec.Command(testbed.Program(s.t, "unshare"),
		slices.Concat([]string{"-rm", "sh", "-c", script, s.hosts, s.nsswitch, testbed.Binary(s.t)}, args)...)
}

// find returns what the pattern's group matches in the manifest, at least once.
func (s *statefulSet) find(pattern string) (found []string) {
	s.t.Helper()
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(s.manifest, -1) {
		found = append(found, match[1])
	}
	if found == nil {
		s.t.Fatalf("the manifest has no %s", pattern)
	}
	return found
}

// start does not change what the pod's name resolves to.
func (p *pod) start(ip string) {
	s := p.set
	s.t.Helper()
	args := []string{"-b", p.volume, "-l", ip, "-p", s.queuePort}
	own := strings.NewReplacer("$(POD_NAME)", p.name, "=:", "="+ip+":")
	for _, arg := range s.find(`(?m)^ +- (--\S+)`) {
		args = append(args, s.local.Replace(own.Replace(arg)))
	}
	p.ip, p.Process = ip, testbed.Spawn(s.t, s.command(args...))
	p.AwaitLog("answering HTTP")
}

// publish has the pod's name resolve to its present address.
func (p *pod) publish() {
	p.set.t.Helper()
	p.published = p.ip
	var hosts strings.Builder
	for _, other := range p.set.pods {
		if other.published != "" {
			fmt.Fprintf(&hosts, "%s %s.beanpole-nodes\n", other.published, other.name)
		}
	}
	if err := os.WriteFile(p.set.hosts, []byte(hosts.String()), 0o600); err != nil {
		p.set.t.Fatal(err)
	}
}

// passes runs the manifest's livenessProbe or readinessProbe.
func (p *pod) passes(probe string) bool {
	s := p.set
	s.t.Helper()
	response, err := http.Get("http://" + p.ip + ":" + s.httpPort + s.find(probe + `:\s+httpGet: \{path: (\S+),`)[0])
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// awaitReady waits until the pod is ready, or is not. It must be live all the while.
func (p *pod) awaitReady(want bool) {
	t := p.set.t
	t.Helper()
	testbed.Eventually(t, fmt.Sprintf("the readiness of %s to be %t", p.name, want), func() bool {
		time.Sleep(50 * time.Millisecond)
		ready := p.passes("readinessProbe")
		if !p.passes("livenessProbe") {
			t.Fatalf("%s would be killed", p.name)
		}
		return ready == want
	})
}

func (p *pod) dial() *testbed.Client { return testbed.Dial(p.set.t, p.ip+":"+p.set.queuePort) }

// form starts the pods together, before any name resolves, and puts job 1.
func (s *statefulSet) form() {
	s.t.Helper()
	for i, p := range s.pods {
		p.start(fmt.Sprint("127.0.0.1", i))
	}
	for _, p := range s.pods {
		p.AwaitLog("no such host")
		p.awaitReady(false)
	}
	for _, p := range s.pods {
		p.publish()
	}
	for _, p := range s.pods {
		p.awaitReady(true)
		p.AwaitLog("feature level has risen")
	}
	s.pods[0].dial().Put(0, 0, 600, "kept")
}

func TestPodsComeBackAtOtherAddresses(t *testing.T) {
	t.Parallel()
	s := newStatefulSet(t)
	s.form()
	stays, taker, moved := s.pods[0], s.pods[1], s.pods[2]
	taker.Kill()
	moved.Kill()
	stays.awaitReady(false)

	// For a while, one pod's name leads to another.
	taker.start(moved.ip)
	moved.start("127.0.0.20")
	taker.publish()
	taker.awaitReady(true)
	stays.awaitReady(true)
	moved.awaitReady(false)

	moved.publish()
	moved.awaitReady(true)
	moved.dial().Expect("peek 1", "FOUND 1 4")
}

func TestAPodThatLostItsVolumeIsAddedAgain(t *testing.T) {
	t.Parallel()
	s := newStatefulSet(t)
	s.form()
	lost := s.pods[0] // which founded the cluster, and must not found another
	lost.Kill()
	lost.volume = t.TempDir()
	lost.start("127.0.0.20")
	lost.publish()
	lost.AwaitLog("to admit this node, run: beanpole cluster add")
	lost.awaitReady(false)

	page, err := os.ReadFile("../docs/kubernetes.md")
	if err != nil {
		t.Fatal(err)
	}
	add := regexp.MustCompile(`(?s)-- beanpole (cluster add .*?[^\\])\n`).FindSubmatch(page)
	if add == nil {
		t.Fatal("the page has no command that adds a node")
	}
	args := strings.Fields(s.local.Replace(strings.ReplaceAll(string(add[1]), `\`, "")))
	testbed.Eventually(t, "the others to find the pod", func() bool {
		time.Sleep(500 * time.Millisecond)
		return s.command(args...).Run() == nil
	})
	lost.awaitReady(true)
	client := lost.dial()
	client.Expect("reserve", "RESERVED 1 4")

	// It stays live while it waits for its worker, and serves those who were sent to it late.
	lost.Signal(syscall.SIGTERM)
	lost.awaitReady(false)
	lost.dial().Put(0, 0, 600, "late")
	client.Expect("delete 1", "DELETED")
	if code := lost.Wait(); code != 0 {
		t.Errorf("exited with %d", code)
	}
	s.pods[1].dial().Expect("reserve", "RESERVED 2 4")
}

func TestKubernetesWaitsForLongerThanAStopTakes(t *testing.T) {
	t.Parallel()
	s := newStatefulSet(t)
	seconds := func(pattern string) int {
		n, _ := strconv.Atoi(s.find(pattern)[0])
		return n
	}
	const leaving = 4
	if stop := seconds(`sleep: \{seconds: (\d+)`) + seconds(`--shutdown-grace=(\d+)s`) + leaving; stop >= seconds(`terminationGracePeriodSeconds: (\d+)`) {
		t.Errorf("a pod would be killed within the %d seconds that its stop may take", stop)
	}
}
