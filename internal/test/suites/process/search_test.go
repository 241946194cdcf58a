package process_test

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"beanpole/internal/test/testbed"
)

// BenchmarkSearch goes through a million bodies of 1 kB, none of which matches, and
// meanwhile measures how long another client waits. It needs 1.3 GB of memory.
func BenchmarkSearch(b *testing.B) {
	for framework, commands := range map[string][]string{
		"laravel": {
			"count-jobs default grep=ada@example.com", "count-jobs default grep=żółw", `count-jobs default grep=Import\App`,
			"count-jobs default class=Other", "count-jobs default older-than=1d", "flush-matching default class=Other",
		},
		"symfony": {"count-jobs default grep=ada@example.com", "count-jobs default class=Other"},
	} {
		b.Run(framework, func(b *testing.B) {
			s := testbed.Start(b)
			fillWithSamples(b, s.Dial(), framework)
			for _, command := range commands {
				b.Run(command, func(b *testing.B) { measureSearch(b, s, command) })
			}
		})
	}
}

func fillWithSamples(b *testing.B, c *testbed.Client, framework string) {
	const jobs, batch, size = 1_000_000, 1000, 1000
	sample, err := os.ReadFile("../../../payload/testdata/" + framework + ".json")
	if err != nil {
		b.Fatal(err)
	}
	body := strings.TrimSuffix(strings.TrimSpace(string(sample)), "}") + `,"note":"`
	body += strings.Repeat("Some words. ", size)[:size-len(body)-len(`"}`)] + `"}`
	puts := strings.Repeat(testbed.PutCommand(0, 0, 60, body)+"\r\n", batch)
	for range jobs / batch {
		c.Send(puts)
		for range batch {
			if line, _ := c.Reply(); !strings.HasPrefix(line, "INSERTED") {
				b.Fatal(line)
			}
		}
	}
}

func measureSearch(b *testing.B, s *testbed.Server, command string) {
	searcher, other := testbed.Dial(b, s.Addr), testbed.Dial(b, s.Addr)
	cpu := func() float64 {
		stats := other.Stats("stats")
		user, _ := strconv.ParseFloat(stats["rusage-utime"], 64)
		system, _ := strconv.ParseFloat(stats["rusage-stime"], 64)
		return user + system
	}
	var waits []float64
	before := cpu()
	for b.Loop() {
		reply := make(chan string, 1)
		go func() {
			defer close(reply)
			line, body := searcher.Do(command)
			reply <- line + body
		}()
		for len(reply) == 0 && !b.Failed() {
			sent := time.Now()
			other.Do("list-tube-used")
			waits = append(waits, time.Since(sent).Seconds()*1000)
			time.Sleep(time.Millisecond)
		}
		if got := <-reply; got != "FLUSHED 0" && !strings.Contains(got, "count: 0") {
			b.Fatalf("got %q", got)
		}
	}
	slices.Sort(waits)
	b.ReportMetric((cpu()-before)/float64(b.N), "cpu-s/op")
	b.ReportMetric(waits[len(waits)/2], "median-wait-ms")
	b.ReportMetric(waits[len(waits)-1], "worst-wait-ms")
}
