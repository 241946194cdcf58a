package history

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"beanpole/internal/payload"
	"beanpole/internal/test/crashfs"
	"beanpole/tube"
)

const day = 24 * time.Hour

var worker = Client{Name: "10.0.0.7:4242", Node: "a"}

// byName keeps nothing for the tube "off", ten minutes for "brief", and otherwise the default.
func byName(name string) Retention {
	switch name {
	case "off":
		return Retention{}
	case "brief":
		return Retention{tube.Time(10 * time.Minute), tube.Time(10 * time.Minute)}
	default:
		return DefaultRetention
	}
}

func wallTime() tube.Time { return tube.Time(time.Now().UnixNano()) }

// A rig is a store on a disk that can crash, under a fake clock.
type rig struct {
	*Store
	t       *testing.T
	dir     *crashfs.Dir
	options Options
}

func withRig(t *testing.T, limit int64, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, options: Options{Limit: limit, Retention: byName}}
		r.open(new(crashfs.Dir))
		test(r)
	})
}

// open leaves any earlier store as it is, as a crash would.
func (r *rig) open(dir *crashfs.Dir) {
	r.dir, r.options.Dir = dir, dir
	s := Open(r.options)
	r.Store = s
	r.t.Cleanup(func() { _ = s.Close() })
}

func (r *rig) restart() {
	r.t.Helper()
	r.check(r.Close())
	r.open(r.dir.PowerCut(1))
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) expect(got, want string) {
	r.t.Helper()
	if got != want {
		r.t.Fatalf("got  %s\nwant %s", got, want)
	}
}

func (r *rig) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) flush() {
	r.t.Helper()
	r.check(r.Flush(r.t.Context()))
}

func laravelBody(uuid, data string) []byte {
	return fmt.Appendf(nil, `{"uuid":%q,"displayName":"App\\Jobs\\Ship","job":"Illuminate\\Queue\\CallQueuedHandler@call","data":{"command":%q}}`, uuid, data)
}

func secret(id uint64) string   { return fmt.Sprintf("<secret %d>", id) }
func bodyOf(id uint64) []byte   { return laravelBody(fmt.Sprint("uuid-", id), secret(id)) }
func reasonOf(id uint64) string { return fmt.Sprintf("<reason %d>", id) }

func addEvent(s *Store, kind tube.EventKind, id uint64, name string, body []byte, by Client) {
	e := tube.Event{Kind: kind, Job: &tube.Job{ID: id, Tube: name, Size: uint32(len(body))}}
	if kind != tube.EventPut {
		e.Holder = 1
	}
	s.Add(&e, body, 5, wallTime()-5, by)
}

func (r *rig) add(id uint64, name string, kinds ...tube.EventKind) {
	for _, kind := range kinds {
		addEvent(r.Store, kind, id, name, bodyOf(id), worker)
	}
}

func (r *rig) finish(id uint64, name string) {
	r.add(id, name, tube.EventPut, tube.EventReserve, tube.EventDelete)
}

func (r *rig) report(id uint64, held bool, outcome payload.Outcome) {
	r.Report(id, held, outcome, []byte(reasonOf(id)), worker)
}

func (r *rig) fail(id uint64, name string) {
	r.finish(id, name)
	r.report(id, false, payload.Failed)
}

func (r *rig) scan(q Query) (events []Event) {
	r.t.Helper()
	r.check(r.Scan(r.t.Context(), q, func(e *Event) bool {
		events = append(events, e.Clone())
		return true
	}))
	return events
}

var kindNames = map[tube.EventKind]string{
	tube.EventPut: "put", tube.EventReserve: "reserve", tube.EventRelease: "release", tube.EventBury: "bury",
	tube.EventDelete: "delete", tube.EventExpire: "expire", tube.EventMove: "move",
}

func describe(events ...Event) string {
	var lines []string
	for _, e := range events {
		line := fmt.Sprint(e.Job.ID, " ", kindNames[e.Kind])
		if e.Outcome != payload.Deleted {
			line += fmt.Sprintf(" %s %s", e.Outcome, e.Reason)
		}
		if e.HasBody {
			line += " +body"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, ", ")
}

func (r *rig) finished() string {
	r.t.Helper()
	return describe(r.scan(Query{Finished: true, Bodies: true})...)
}

func (r *rig) timeline(id uint64) string {
	r.t.Helper()
	events, err := r.Timeline(r.t.Context(), id)
	r.check(err)
	return describe(events...)
}

func (r *rig) last(id uint64) string {
	r.t.Helper()
	e, err := r.Last(r.t.Context(), id)
	if r.check(err); e == nil {
		return ""
	}
	return describe(*e)
}

func (r *rig) story(id uint64, key string) string {
	r.t.Helper()
	events, err := r.Story(r.t.Context(), id, []byte(key))
	r.check(err)
	return describe(events...)
}

func (r *rig) erase(ids ...uint64) (int, error) {
	return r.Erase(r.t.Context(), Query{Bodies: true}, func(e *Event) bool { return idSet(ids).has(e.Job.ID) && e.HasBody })
}

func holds(dir *crashfs.Dir, text string) bool {
	for _, data := range dir.Files() {
		if bytes.Contains(data, []byte(text)) {
			return true
		}
	}
	return false
}

func (r *rig) expectOnDisk(text string, want bool) {
	r.t.Helper()
	if holds(r.dir, text) != want {
		r.t.Fatalf("%s is on the disk: %v", text, !want)
	}
}
