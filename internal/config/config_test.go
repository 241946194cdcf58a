package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"beanpole/internal/config"
	"beanpole/internal/config/rules"
	"beanpole/tube"
)

const maxJobSize = 100

func load(t testing.TB, text string) (rules.Set, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "b.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.Load(path, maxJobSize)
}

func mustLoad(t *testing.T, text string) rules.Set {
	t.Helper()
	set, err := load(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func example(t testing.TB) (shipped, uncommented string) {
	t.Helper()
	data, err := os.ReadFile("../../packaging/beanpole.toml")
	if err != nil {
		t.Fatal(err)
	}
	return string(data), regexp.MustCompile(`(?m)^# `).ReplaceAllString(string(data), "")
}

func TestTheExampleIsInertUntilUncommented(t *testing.T) {
	shipped, uncommented := example(t)
	if set := mustLoad(t, shipped); !reflect.DeepEqual(set, rules.Set{}) {
		t.Errorf("as shipped it sets %+v", set)
	}
	set := mustLoad(t, uncommented)
	want := []tube.Policy{{
		Match: "emails*", MaxAttempts: 5, DeadLetter: "dead", Unique: true, UniqueBy: "data.command.id",
		Backoff:     []tube.Time{10 * tube.Second, 60 * tube.Second, 600 * tube.Second},
		Concurrency: 4, Rate: 100, Period: 60 * tube.Second, ReleaseToBack: true, MaxJobs: 100000, MaxBytes: 2 << 30,
	}, {
		Match: "imports", GroupBy: []string{"data.command.tenantId"},
		GroupConcurrency: 2, GroupRate: 100, GroupPeriod: 60 * tube.Second, GroupMaxJobs: 50000,
	}, {
		Match: "webhooks", GroupBy: []string{"data.command.customer.id"}, Ordered: true,
		ExpireAfter: 48 * 3600 * tube.Second, ExpireTo: "stale",
	}, {Match: "dead"}, {Match: "*"}}
	for i := range want {
		want[i].HoldFor = 2 * 3600 * tube.Second
	}
	if !reflect.DeepEqual(set.Policies, want) {
		t.Errorf("got %+v, want %+v", set.Policies, want)
	}
	if want := []tube.Pool{{Name: "all", Tubes: []string{"high", "tenant-*"}, Weights: []int{3, 1}}}; !reflect.DeepEqual(set.Pools, want) {
		t.Errorf("got %+v, want %+v", set.Pools, want)
	}
	wantSchedule(t, set, `payments|*/15 * * * *|Europe/Berlin|robot|1024|60|{"type":"check_payments"}`)
}

func wantSchedule(t *testing.T, set rules.Set, want string) {
	t.Helper()
	s := set.Schedules[0]
	if got := fmt.Sprintf("%s|%s|%s|%s|%d|%d|%s", s.Name, s.Times, s.Times.Zone(), s.Tube, s.Priority, s.TTR, s.Body); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

const (
	aTube     = "[[tube]]\nmatch = 'a'\n"
	aSchedule = "[[schedule]]\nname = 'n'\ntube = 't'\ncron = '@daily'\n"
)

func TestScheduleDefaults(t *testing.T) {
	set := mustLoad(t, aSchedule)
	wantSchedule(t, set, "n|@daily|UTC|t|1024|60|")
	if zone := set.Schedules[0].Times.Zone(); zone != time.UTC {
		t.Errorf("the zone is %v", zone)
	}
}

func TestAScheduleMayBeNamedInAnyScript(t *testing.T) {
	const name = "Zoë 👩\u200d💻"
	wantSchedule(t, mustLoad(t, strings.Replace(aSchedule, "'n'", "'"+name+"'", 1)), name+"|@daily|UTC|t|1024|60|")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	text := aSchedule + "priority = 0\n\"ttr\" = 1_000\nbody = '''\none\ntwo'''\n"
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	for _, saved := range []string{text, crlf, "\uFEFF" + text, "\uFEFF" + crlf, strings.TrimSpace(text)} {
		wantSchedule(t, mustLoad(t, saved), "n|@daily|UTC|t|0|1000|one\ntwo")
	}
}

func TestPatternsThatOnlyOverlapAreAccepted(t *testing.T) {
	var text string
	for _, pattern := range []string{"ab", "a*b", "a*", "*b", "*-x", strings.Repeat("x", 200) + "*", "*"} {
		text += fmt.Sprintf("[[tube]]\nmatch = %q\n", pattern)
	}
	if n := len(mustLoad(t, text).Policies); n != 7 {
		t.Errorf("got %d policies", n)
	}
}

func expiring(pattern, to string) string {
	return fmt.Sprintf("[[tube]]\nmatch = %q\nexpire_after = '1h'\nexpire_to = %q\n", pattern, to)
}

func failing(pattern, to string) string {
	return fmt.Sprintf("[[tube]]\nmatch = %q\nmax_attempts = 1\ndead_letter = %q\n", pattern, to)
}

func TestGroupsAndExpiryThatMakeSenseAreAccepted(t *testing.T) {
	const deadLetters = "max_attempts = 1\ndead_letter = 'failed'\n"
	for _, text := range []string{
		aTube + "ordered = true\nconcurrency = 1",
		aTube + "ordered = false\nrelease_to_back = true",
		aTube + "group_by = 'id'\nordered = true\ngroup_concurrency = 1\nconcurrency = 8",
		aTube + "group_by = 'id'\ngroup_concurrency = 4\nconcurrency = 1\ngroup_max_jobs = 9\nmax_jobs = 5",
		expiring("*", "stale"),
		expiring("*", "failed") + deadLetters,
		expiring("*", "stale") + deadLetters,
		"[[tube]]\nmatch = 'stale'\n" + expiring("*", "stale") + deadLetters,
		expiring("a", "b") + expiring("b", "c") + "[[tube]]\nmatch = 'c'\nexpire_after = '1d'",
		expiring("a", "b") + failing("b", "c") + failing("c", "b"),
	} {
		if _, err := load(t, text); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func inUTF16(text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

func TestAFaultHasItsLineAndCause(t *testing.T) {
	match := func(pattern string) string { return fmt.Sprintf("[[tube]]\nmatch = %q\n", pattern) }
	schedule := func(old, changed string) string { return strings.Replace(aSchedule, old, changed, 1) }
	const aGrant = "[[access]]\nmatch = '*'\nallow = ['produce']\n"
	for _, c := range [][2]string{
		{inUTF16(aTube), ":1: the file has zero bytes, as UTF-16 does"},
		{aTube + "# caf\xe9", ":3: not valid TOML: invalid UTF-8"},
		{aTube + "rate = 100/1m", ":3: not valid TOML"},
		{aTube + "unique =\u00a0true", ":3: not valid TOML: unexpected character U+00A0"},
		{aTube + "rate = “1/1s”", ":3: not valid TOML: unexpected character U+201C '“'"},
		{aTube + "match = 'b'", ":3: not valid TOML: key \"match\" is already defined on line 2"},
		{aTube + "max_jobs = 010", ":3: not valid TOML"},
		{aTube + "backoff = [", ":3: not valid TOML"},
		{"\n\nmatch = 'a'", `:3: "match" must come under [[`},
		{"[tube]\nmatch = 'a'", ":1: write [[tube]]"},
		{aTube + "[[tubes]]\nmatch = 'a'", `:3: unknown section "tubes"`},
		{aTube + "[tube.retry]", `:3: unknown section "tube.retry"`},
		{aTube + "max_attempt = 1", `:3: unknown key "max_attempt": [[tube]] has match, max_attempts,`},
		{aTube + "\r\n\r\nUnique = true", `:5: unknown key "Unique"`},
		{aTube + "[[tube]]\nunique = true", ":3: this [[tube]] lacks match"},
		{"[[tube]]\nmatch = 1", ":2: match: want a string"},
		{match(""), `:2: match: "" can match no tube`},
		{match("mail?"), "can match no tube"},
		{match("-*"), "can match no tube"},
		{match("*-" + strings.Repeat("x", 199)), "can match no tube"},
		{match("a**"), "stars in a row"},
		{match("a*") + match("ab*c"), `:4: match: "ab*c" would never apply, since "a*" on line 2 comes first`},
		{aTube + aTube, ":4: match: \"a\" would never apply"},
		{aTube + "max_attempts = 0", ":3: max_attempts: want a whole number from 1 to 65535"},
		{aTube + "max_attempts = 65536", ":3: max_attempts: want a whole number"},
		{aTube + "concurrency = '4'", ":3: concurrency: want a whole number"},
		{aTube + "max_bytes = 0", ":3: max_bytes: want a size"},
		{aTube + "max_bytes = -1", ":3: max_bytes: want a size"},
		{aTube + "max_bytes = 1.5", ":3: max_bytes: want a size"},
		{aTube + "max_bytes = '1,5GB'", ":3: max_bytes: want a size"},
		{aTube + "max_bytes = 'lots'", ":3: max_bytes: want a size"},
		{aTube + "max_jobs = 1.5", ":3: max_jobs: want a whole number"},
		{aTube + "dead_letter = 'b'", ":3: dead_letter: without max_attempts"},
		{aTube + "max_attempts = 1\ndead_letter = 'a'", ":4: dead_letter: that is the tube itself"},
		{aTube + "max_attempts = 1\ndead_letter = 'b*'", `:4: dead_letter: "b*" is not a tube's name`},
		{aTube + "backoff = '1s'", ":3: backoff: want one or more strings"},
		{aTube + "backoff = []", ":3: backoff: want one or more strings"},
		{aTube + "backoff = [10]", ":3: backoff: want one or more strings"},
		{aTube + "backoff = ['1s', '1y']", `:3: backoff: "1y" is not a time`},
		{aTube + "backoff = ['-1s']", "is not a time"},
		{aTube + "backoff = ['9000h']", "up to 365d"},
		{aTube + "unique = 'true'", ":3: unique: want true or false"},
		{aTube + "unique_by = 'a..b'", ":3: unique_by: \"a..b\" is not a field's name"},
		{aTube + "unique = false\nunique_by = 'id'", ":4: unique_by: it contradicts"},
		{aTube + "rate = '100'", `:3: rate: "100" is not a rate`},
		{aTube + "rate = '0/1s'", "is not a rate"},
		{aTube + "rate = '1/0s'", "is not a rate"},
		{aTube + "rate = '1000001/1h'", "is not a rate"},
		{aTube + "group_by = ['a', 'a']\ngroup_rate = '1/s'", `:3: group_by: "a" is listed twice`},
		{aTube + "group_by = 'a, b'", ":3: group_by: write several fields as a list"},
		{aTube + "group_concurrency = 2\nordered = true", ":3: group_concurrency: without group_by"},
		{aTube + "group_rate = '1/s'", ":3: group_rate: without group_by there are no groups; rate limits"},
		{aTube + "group_max_jobs = 1", ":3: group_max_jobs: without group_by"},
		{aTube + "group_by = 'id'\ngroup_rate = '5'", `:4: group_rate: "5" is not a rate`},
		{aTube + "ordered = true\nrelease_to_back = true", ":4: release_to_back: it contradicts ordered"},
		{aTube + "ordered = true\ngroup_by = 'id'\ngroup_concurrency = 2", ":5: group_concurrency: it contradicts ordered"},
		{aTube + "ordered = true\nconcurrency = 2", ":4: concurrency: it contradicts ordered"},
		{aTube + "expire_after = '0s'\nexpire_to = 'b'", ":3: expire_after: every job would expire at once"},
		{aTube + "expire_after = '1y'", `:3: expire_after: "1y" is not a time`},
		{aTube + "expire_after = 3600", `:3: expire_after: want a time with its unit, in quotes`},
		{aTube + "expire_to = 'b'", ":3: expire_to: without expire_after"},
		{expiring("a", "a"), ":4: expire_to: that is the tube itself"},
		{expiring("a", "b*"), `:4: expire_to: "b*" is not a tube's name`},
		{expiring("a", "b") + expiring("b", "a"), ":8: expire_to: jobs could go round in a circle, by expire_to or dead_letter: b -> a -> b;"},
		{failing("a*", "b1") + failing("b*", "c1") + expiring("c1", "a1"), ":12: expire_to: jobs could go round in a circle"},
		{expiring("dead", "stale") + failing("*", "dead"), "dead -> stale -> dead;"},
		{schedule("tube = 't'", ""), ":1: this [[schedule]] lacks tube"},
		{schedule("'t'", "'t t'"), `:3: tube: "t t" is not a tube's name`},
		{aSchedule + aSchedule, `:6: name: "n" is taken by the schedule on line 2`},
		{schedule("'n'", "'"+strings.Repeat("n", 201)+"'"), ":2: name: want 1 to 200 bytes, not 201"},
		{schedule("'n'", `"a\nb"`), ":2: name: want printable"},
		{schedule("@daily", "* * * *"), ":4: cron: \"* * * *\": expected exactly 5 fields"},
		{schedule("@daily", "0 0 30 2 *"), "no date matches it"},
		{schedule("@daily", "@every 10ms"), "not a whole number of seconds"},
		{aSchedule + "timezone = 'Moscow'", `:5: timezone: "Moscow" is not a zone`},
		{aSchedule + "timezone = 'Local'", "is not a zone"},
		{aSchedule + "body = '" + strings.Repeat("x", maxJobSize+1) + "'", ":5: body: its 101 bytes are over the limit of 100"},
		{aSchedule + "body = {a = 1}", ":5: body: want a string"},
		{aSchedule + "ttr = 0", ":5: ttr: want a whole number from 1"},
		{aSchedule + "ttr = '0s'", `:5: ttr: "0s" is not a time of 1 to`},
		{aTube + "rate = '10/'", "is not a rate"},
		{aSchedule + "priority = -1", ":5: priority: want a whole number from 0 to 4294967295"},
		{aGrant, ":1: this [[access]] names no clients"},
		{aGrant + "unix = false", ":1: this [[access]] names no clients"},
		{aGrant + "unix = true\nnetwork = '::1'", ":4: unix: no client is both"},
		{aGrant + "unix = true\ncertificate = 'app'", ":4: unix: no client on the unix socket has a certificate"},
		{aGrant + "certificate = ''", ":4: certificate: want a certificate's common name"},
		{aGrant + "network = 'localhost'", `:4: network: "localhost" is not a network`},
		{aGrant + "network = '::ffff:10.0.0.1'", "is not a network"},
		{aGrant + "network = '10.1.2.3/8'", "write 10.0.0.0/8 or 10.1.2.3"},
		{strings.Replace(aGrant, "produce", "read", 1) + "unix = true", `:3: allow: "read" is not a right`},
		{strings.Repeat("#\n", 1<<19) + "#", "over the limit of 1048576 bytes"},
		{strings.Repeat("[[tube]]\n", 1001), ":1001: the file is over the limit of 1000 sections"},
	} {
		_, err := load(t, c[0])
		if err == nil || !strings.Contains(err.Error(), c[1]) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.80q: got %v, want only %q", c[0], err, c[1])
		}
	}
}

func TestFaultsComeTogetherInOrder(t *testing.T) {
	_, err := load(t, aTube+"what = 1\nconcurrency = 0\n"+strings.Repeat("[[tube]]\n", 25))
	want := regexp.MustCompile(`^.*:3: unknown key.*\n.*:4: concurrency.*\n(.* lacks match\n){18}.*: and 7 more$`)
	if err == nil || !want.MatchString(err.Error()) {
		t.Errorf("got %v", err)
	}
}

func FuzzLoad(f *testing.F) {
	_, uncommented := example(f)
	f.Add(uncommented)
	located := regexp.MustCompile(`b\.toml:[1-9]\d*: .`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := load(t, text); err != nil && !located.MatchString(err.Error()) {
			t.Errorf("no line in %v", err)
		}
	})
}
