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
			"count-jobs default where=tenantId=4711", "search-jobs where=tenantId=4711", "search-jobs word=47110000",
		},
		"symfony": {"count-jobs default grep=ada@example.com", "count-jobs default class=Other", "search-jobs where=failures=4711"},
	} {
		b.Run(framework, func(b *testing.B) {
			s := testbed.Start(b)
			fillWithSamples(b, s.Dial(), framework, func(int) {})
			for _, command := range commands {
				b.Run(command, func(b *testing.B) { measureSearch(b, s, command) })
			}
		})
	}
}

// BenchmarkSearchFinished does the same for a million jobs in a history on disk.
func BenchmarkSearchFinished(b *testing.B) {
	s := testbed.Start(b, "-b", b.TempDir(), "-F", "--history-size", "2GiB")
	c := s.Dial()
	fillWithSamples(b, c, "laravel", func(jobs int) {
		c.Send(strings.Repeat("reserve\r\n", jobs))
		var deletes strings.Builder
		for range jobs {
			line, _ := c.Reply()
			deletes.WriteString("delete " + strings.Fields(line)[1] + "\r\n")
		}
		c.Send(deletes.String())
		for range jobs {
			c.Reply()
		}
	})
	if _, tally := c.Do("count-jobs default finished where=tenantId=42"); !strings.Contains(tally, "count: 1000000\n") {
		b.Fatalf("the history lacks some jobs: %s", tally)
	}
	for _, filter := range []string{"where=tenantId=4711", "word=47110000", "grep=ada@example.com", "class=Other", "uuid=other", "id=2000000"} {
		b.Run(filter, func(b *testing.B) { measureSearch(b, s, "search-jobs "+filter) })
	}
}

// fillWithSamples calls put after each batch of jobs.
func fillWithSamples(b *testing.B, c *testbed.Client, framework string, put func(jobs int)) {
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
		put(batch)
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
			for next := nextCursor.FindStringSubmatch(body); next != nil && !foundID.MatchString(body); next = nextCursor.FindStringSubmatch(body) {
				line, body = searcher.Do(strings.Replace(command, " ", " 100 "+next[1]+" ", 1))
			}
			reply <- line + body
		}()
		for len(reply) == 0 && !b.Failed() {
			sent := time.Now()
			other.Do("list-tube-used")
			waits = append(waits, time.Since(sent).Seconds()*1000)
			time.Sleep(time.Millisecond)
		}
		if got := <-reply; got != "FLUSHED 0" && !strings.Contains(got, "count: 0") && !strings.HasSuffix(got, "---\n[]\n") {
			b.Fatalf("got %q", got)
		}
	}
	slices.Sort(waits)
	b.ReportMetric((cpu()-before)/float64(b.N), "cpu-s/op")
	b.ReportMetric(waits[len(waits)/2], "median-wait-ms")
	b.ReportMetric(waits[len(waits)-1], "worst-wait-ms")
}
