package main

import (
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

func TestEveryMeasurementRunsAndCleansUp(t *testing.T) {
	testbed.Need(t, "Linux", runtime.GOOS == "linux")
	_, missing := os.Stat("../../../" + currentPHP)
	testbed.Need(t, "current PHP", missing == nil)
	var out strings.Builder
	dir := t.TempDir()
	err := run(t.Context(), []string{
		"all", "--beanpole", testbed.Binary(t), "--beanstalkd", testbed.Program(t, "beanstalkd"), "--dir", dir,
		"--source=../../..", "--scale=0.001", "--rounds=1", "--duration=10ms", "--churn=100ms",
	}, &out, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	tables := strings.Split(out.String(), "### ")[1:]
	for i, s := range sections {
		rows := strings.Split(strings.TrimSpace(tables[i]), "\n")[4:]
		if len(rows) < len(s.measurements) {
			t.Errorf("rows are missing from %s", tables[i])
		}
		for _, r := range rows {
			if strings.Count(r, "|") != strings.Count(s.header, "|")+2 || strings.Contains(r, "NaN") {
				t.Errorf("%q does not fit under %q", r, s.header)
			}
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
}

func TestNamesChooseMeasurements(t *testing.T) {
	chosen, err := choose([]string{"kick", "rest", "wal"})
	var names []string
	for _, s := range chosen {
		for _, m := range s.measurements {
			names = append(names, m.name)
		}
	}
	if want := []string{"wal", "kick", "idle-cpu"}; err != nil || !slices.Equal(names, want) {
		t.Errorf("got %v and %v, want %v", names, err, want)
	}
	if _, err := choose([]string{"wal", "kik"}); err == nil || !strings.Contains(err.Error(), `"kik"`) {
		t.Errorf("an unknown name gives %v", err)
	}
}

func TestRoundsAlternateAndGiveMedians(t *testing.T) {
	var order []int
	values := []float64{9, 10, 30, 1, 2, 90, 20, 4}
	medians, err := (&lab{rounds: 4}).alternate(func(side int) (figures, error) {
		order = append(order, side)
		return figures{values[len(order)-1]}, nil
	})
	if !slices.Equal(order, []int{0, 1, 1, 0, 0, 1, 1, 0}) || err != nil || medians[0][0] != 3 || medians[1][0] != 25 {
		t.Errorf("the order %v gave %v and %v", order, medians, err)
	}
}
