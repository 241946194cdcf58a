// Package groups_test follows groups, order and expiry through all that can befall the built program.
package groups_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"beanpole/internal/test/testbed"
)

// A worker uses and watches one tube. It knows a job by a name such as a1, whose
// letter is the field "tenant" of its body, and whose digit is the field "n".
type worker struct {
	*testbed.Client
	t    *testing.T
	tube string
}

func connect(t *testing.T, address, tube string) worker {
	t.Helper()
	w := worker{testbed.Dial(t, address), t, tube}
	w.Expect("use "+tube, "USING "+tube)
	w.Expect("watch "+tube, "WATCHING 2")
	w.Expect("ignore default", "WATCHING 1")
	return w
}

func bodyOf(name string) string { return fmt.Sprintf(`{"tenant":%q,"n":%s}`, name[:1], name[1:]) }

var jobBody = regexp.MustCompile(`{"tenant":"(.)","n":(\d+)}`)

// put returns the id of the last job.
func (w worker) put(names string) (id string) {
	w.t.Helper()
	for name := range strings.FieldsSeq(names) {
		id = w.Put(10, 0, 600, bodyOf(name))
	}
	return id
}

// take waits for a job, which must be the named one, and returns its id.
func (w worker) take(name string) string {
	w.t.Helper()
	w.Send("reserve\r\n")
	return w.receive(name)
}

func (w worker) receive(name string) string {
	w.t.Helper()
	line, body := w.Reply()
	if body != bodyOf(name) {
		w.t.Fatalf("%s gave %s %s, want %s", w.tube, line, body, name)
	}
	return strings.Fields(line)[1]
}

// expectWork reserves and deletes jobs until none is given, and requires one of some orders.
func (w worker) expectWork(orders ...string) {
	w.t.Helper()
	var names []string
	for line, body := w.Do("reserve-with-timeout 0"); line != "TIMED_OUT"; line, body = w.Do("reserve-with-timeout 0") {
		names = append(names, jobBody.ReplaceAllString(body, "$1$2"))
		w.Expect("delete "+strings.Fields(line)[1], "DELETED")
	}
	if got := strings.Join(names, " "); !slices.Contains(orders, got) {
		w.t.Errorf("%s gave %q, want one of %q", w.tube, got, orders)
	}
}

func (w worker) expectStat(command, key, want string) {
	w.t.Helper()
	if got := w.Stats(command)[key]; got != want {
		w.t.Errorf("%s has %s: %s, want %s", command, key, got, want)
	}
}

func (w worker) awaitStat(command, key, want string) {
	w.t.Helper()
	testbed.Eventually(w.t, command+" to have "+key+": "+want, func() bool { return w.Stats(command)[key] == want })
}
