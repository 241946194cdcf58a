package release_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"beanpole/internal/storage/charts"
	"beanpole/internal/test/testbed"
	"beanpole/tube"
)

type chartPoint struct {
	Time          int64
	Ready         int
	Seconds, Puts float64
}

// awaitPoint returns the server's chart of the hour, once that has a certain point.
func awaitPoint(t *testing.T, site string, wanted func(chartPoint) bool) []chartPoint {
	t.Helper()
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	var chart struct{ Points []chartPoint }
	testbed.Eventually(t, "a point in the chart", func() bool {
		response, err := client.Get("http://" + site + "/api/v1/history")
		if err != nil {
			return false
		}
		defer response.Body.Close()
		return json.NewDecoder(response.Body).Decode(&chart) == nil && slices.ContainsFunc(chart.Points, wanted)
	})
	return chart.Points
}

// awaitSaved waits until a sample with some ready jobs is on disk, and its second has passed,
// in which another would replace it.
func awaitSaved(t *testing.T, dir string, ready uint64) {
	t.Helper()
	testbed.Eventually(t, "a sample on disk", func() bool {
		var store charts.Store
		copied := t.TempDir() // the server's own files are not ours to load
		_ = os.CopyFS(filepath.Join(copied, "charts"), os.DirFS(filepath.Join(dir, "charts")))
		charts.NewFiles(copied, 0, zerolog.Nop()).Load(&store)
		return slices.ContainsFunc(store.Points("", charts.Hour, 0, time.Now().Unix()-1), func(p charts.Point) bool { return p.Depth[tube.Ready] == ready })
	})
}

func TestChartsOutlastAnUpgradeACrashARepairAndTheRelease(t *testing.T) {
	t.Parallel()
	dir, site := t.TempDir(), "127.0.0.1:"+testbed.FreePort(t)
	s := testbed.Start(t, "-b", dir, "--http", site)
	awaitSaved(t, dir, 0)
	s.Dial().Put(0, 0, 60, "first")
	s.Signal(syscall.SIGUSR2)
	s.AwaitLog("upgraded in place")
	awaitSaved(t, dir, 1)

	s.Kill()
	if code, output := testbed.Run(t, "repair", dir); code != 0 {
		t.Fatalf("repair says %s", output)
	}
	old := testbed.StartProgram(t, testbed.Released(t), "-b", dir)
	old.Dial().Put(0, 0, 60, "second")
	old.Stop()
	s.Restart()
	var depths []int
	for _, p := range awaitPoint(t, site, func(p chartPoint) bool { return p.Ready == 2 }) {
		depths = append(depths, p.Ready)
	}
	if !slices.Equal(slices.Compact(depths), []int{0, 1, 2}) {
		t.Errorf("the chart has the depths %v", depths)
	}

	s.Restart("--history-size", "0")
	points := awaitPoint(t, site, func(p chartPoint) bool { return p.Ready == 2 })
	if _, err := os.Stat(filepath.Join(dir, "charts")); err == nil || points[0].Ready != 2 {
		t.Errorf("without a history, the chart is %v, and its folder gives %v", points, err)
	}
}

func TestARestartedNodeKeepsItsChartsAndAddsNoPuts(t *testing.T) {
	t.Parallel()
	site := "127.0.0.1:" + testbed.FreePort(t)
	node := testbed.StartCluster(t, 1, "--http", site).Nodes[0]
	awaitSaved(t, node.Dir, 0)
	c := node.Dial()
	for range 20 {
		c.Put(0, 0, 60, "job")
	}
	node.Kill()
	killed := time.Now().Unix()
	node.Restart()
	node.AwaitService()
	points := awaitPoint(t, site, func(p chartPoint) bool { return p.Time > killed && p.Seconds > 0 })
	if points[0].Ready != 0 || slices.ContainsFunc(points, func(p chartPoint) bool { return p.Time > killed && (p.Puts > 0 || p.Ready != 20) }) {
		t.Errorf("the node was killed at %d, and its chart is %+v", killed, points)
	}
}

func TestANodeOfTheReleasePutsUpWithCharts(t *testing.T) {
	t.Parallel()
	node := testbed.NewCluster(t, 1).Nodes[0]
	check(t, os.CopyFS(node.Dir, os.DirFS("../../../storage/charts/testdata/v1")))
	node.StartAs(testbed.Released(t))
	node.AwaitService()
	node.Dial().Put(0, 0, 60, "kept")
	node.Restart()
	node.AwaitService()
	node.Dial().Expect("peek 1", "FOUND 1 4")
}
