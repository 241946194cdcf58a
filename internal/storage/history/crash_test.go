package history

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"beanpole/internal/payload"
	"beanpole/internal/test/crashfs"
	"beanpole/tube"
)

func TestAPowerCutLosesAtMostTheLastSecond(t *testing.T) {
	withRig(t, 256<<10, func(r *rig) {
		const perSecond = 10
		for id := uint64(1); id <= 60; id++ {
			r.fail(id, "mail")
			if r.wait(time.Second / perSecond); id <= perSecond {
				continue
			}
			after := &rig{t: r.t, options: r.options}
			after.open(r.dir.PowerCut(id))
			old := id - perSecond + 1
			after.expect(after.timeline(old), fmt.Sprintf("%d put, %[1]d reserve, %[1]d delete failed %s", old, reasonOf(old)))
			if n := len(after.scan(Query{})); n < int(old) {
				r.t.Fatalf("%d of %d jobs are left", n, id)
			}
		}
	})
}

func TestErasingSurvivesACrashAtAnyStep(t *testing.T) {
	withRig(t, 512<<10, func(r *rig) {
		for id := uint64(11); id <= 40; id++ {
			if r.finish(id, "mail"); id%5 == 0 {
				r.flush()
				r.report(id, false, payload.Failed)
			}
		}
		r.wait(time.Second)
		others := describe(slices.DeleteFunc(r.scan(Query{Bodies: true}), func(e Event) bool { return e.Job.ID == 20 || e.Job.ID == 33 })...)
		var mu sync.Mutex
		var crashes []*crashfs.Dir
		r.dir.Before = func(op crashfs.Op) error {
			if mu.Lock(); op.Method != "ReadAt" && op.Method != "Open" && op.Method != "Close" {
				crashes = append(crashes, r.dir.PowerCut(uint64(len(crashes))), r.dir.Kill())
			}
			mu.Unlock()
			return nil
		}
		n, err := r.erase(20, 33)
		r.check(err)
		r.expect(fmt.Sprint(n), "2")
		expectErased := func() {
			for _, text := range []string{"uuid-20", "uuid-33", reasonOf(20)} {
				r.expectOnDisk(text, false)
			}
			r.expect(r.finished(), others)
		}
		r.wait(0)
		for i, dir := range slices.Insert(crashes, 0, r.dir.PowerCut(1)) {
			if r.open(dir); i > 0 {
				_, err := r.erase(20, 33)
				r.check(err)
			}
			expectErased()
		}
	})
}

func TestItRecoversFromFailedWrites(t *testing.T) {
	for _, method := range []string{"Create", "Open", "WriteAt", "full"} {
		withRig(t, 1<<20, func(r *rig) {
			var warnings, failing atomic.Int32
			r.options.Warn = func(error) { warnings.Add(1) }
			r.fail(1, "mail")
			r.restart()
			r.wait(time.Second)
			r.dir.Before = func(op crashfs.Op) error {
				if failing.Load() == 1 && op.Method == method {
					return errors.New("no luck")
				}
				return nil
			}
			if failing.Store(1); method == "full" {
				r.dir.SetLimit(1)
			}
			r.fail(2, "mail")
			r.wait(time.Second)
			failing.Store(0)
			r.dir.SetLimit(0)
			r.fail(3, "mail")
			r.expect(fmt.Sprint(r.Stats().Dropped, warnings.Load()), "3 1")
			r.restart()
			r.expect(r.finished(), "3 delete failed <reason 3> +body, 1 delete failed <reason 1> +body")
		})
	}
}

func TestAFileThatGoesWhileInUseIsReplaced(t *testing.T) {
	withRig(t, 1<<20, func(r *rig) {
		r.fail(1, "mail")
		r.wait(time.Second)
		for name := range r.dir.Files() {
			r.check(r.dir.Remove(name))
		}
		r.expect(r.finished(), "")
		r.fail(2, "mail")
		r.wait(time.Second)
		r.fail(3, "mail")
		r.expect(r.finished(), "3 delete failed <reason 3> +body")
		r.expect(fmt.Sprint(len(r.files.segments)), "2")
	})
}

func TestDamageNeverYieldsAWrongEvent(t *testing.T) {
	withRig(t, 256<<10, func(r *rig) {
		for id := uint64(1); id <= 60; id++ {
			if r.Advance(id); id%3 == 0 {
				r.fail(id, "mail")
			} else {
				r.finish(id, "mail")
			}
		}
		truth := map[uint64]Event{}
		for _, e := range r.scan(Query{Bodies: true}) {
			truth[e.Sequence] = e
		}
		r.check(r.Close())
		whole, random := r.dir, rand.New(rand.NewPCG(1, 2))
		closedAt := wallTime()
		for round := range 150 {
			passed := wallTime() - closedAt
			r.options.Now = func() tube.Time { return wallTime() - passed }
			files := whole.Files()
			name := slices.Sorted(maps.Keys(files))[random.IntN(len(files))]
			data := files[name]
			switch at := random.IntN(len(data)); round % 6 {
			case 0:
				data[at] ^= 1 << random.IntN(8)
			case 1:
				files[name] = data[:at]
			case 2:
				copy(data[at:], bytes.Repeat([]byte{byte(random.IntN(2) * 255)}, 100))
			case 3:
				delete(files, name)
			case 4:
				data[len("beanhist")]++ // the version
			case 5:
				if name != stateName {
					trailer := data[len(data)-trailerSize:]
					clear(data[little.Uint64(trailer):little.Uint64(trailer[8:])]) // the index
				}
			}
			r.open(crashfs.With(files))
			r.wait(time.Second)
			got := r.scan(Query{Bodies: true})
			for _, e := range got {
				want := truth[e.Sequence]
				if !e.HasBody {
					want.HasBody, want.Body = false, nil
				}
				if !reflect.DeepEqual(e, want) {
					r.t.Fatalf("round %d:\ngot  %+v\nwant %+v", round, e, want)
				}
			}
			if len(got) < len(truth)*3/4 {
				r.t.Fatalf("round %d: damage to %s has left %d jobs", round, name, len(got))
			}
			for _, e := range r.scan(Query{}) { // whose index must have been mended
				if !strings.HasSuffix(r.timeline(e.Job.ID), describe(e)) {
					r.t.Fatalf("round %d: job %d is not found by its id", round, e.Job.ID)
				}
			}
			r.wait(8 * day)
			r.expectOnDisk("uuid", false)
			r.check(r.Close())
		}
	})
}

var writeFixture = flag.Bool("write-fixture", false, "write the files of a new version of the format to testdata")

// The files of each version must always open. One is not sealed, as after a crash.
func TestVersion1Opens(t *testing.T) {
	const folder = "testdata/version1"
	withRig(t, 1<<20, func(r *rig) {
		if *writeFixture {
			r.writeFixture(folder)
		}
		entries, err := os.ReadDir(folder)
		r.check(err)
		files := map[string][]byte{}
		for _, entry := range entries {
			files[entry.Name()], err = os.ReadFile(filepath.Join(folder, entry.Name()))
			r.check(err)
		}
		r.open(crashfs.With(files))
		r.wait(time.Second)
		r.expect(fmt.Sprint(r.Advance(41), r.Advance(42), r.Stats().Errors), "false true 0")
		r.add(3, "mail", tube.EventRelease)
		r.expect(r.finished(), "2 delete failed <reason 2> +body, 1 delete succeeded <reason 1> +body")
		r.expect(r.story(0, "uuid-2"), "2 put, 2 reserve, 2 delete failed <reason 2>, 3 put, 3 reserve, 3 release retried <reason 3>")
		e, err := r.Last(r.t.Context(), 1)
		r.check(err)
		r.expect(fmt.Sprintf("%d %v %d %d %+v %s %s", e.At, e.Client, e.Waited, e.Ran, e.Job, e.Class, e.Body),
			fmt.Sprintf(`946684800000000000 %v 10 11 %+v App\Jobs\Ship %s`, worker, fixtureJob(946684800000000000-400), bodyOf(1)))
	})
}

func fixtureJob(created tube.Time) tube.Job {
	return tube.Job{
		ID: 1, Tube: "mail", Created: created, TTR: 60, Size: uint32(len(bodyOf(1))), Keys: tube.Keys{Group: "acme"},
		Status: tube.Status{Priority: 1, Delay: 2, Reserves: 3, Timeouts: 4, Releases: 5, Buries: 6, Kicks: 7, Attempts: 8},
	}
}

func (r *rig) writeFixture(folder string) {
	r.Advance(41)
	r.Add(&tube.Event{Kind: tube.EventDelete, Job: new(fixtureJob(100)), Holder: 9, Waited: 10, Held: 11}, bodyOf(1), 500, wallTime()-500, worker)
	r.finish(2, "mail")
	r.flush()
	r.report(1, false, payload.Succeeded)
	r.report(2, false, payload.Failed)
	r.add(3, "mail", tube.EventPut, tube.EventReserve)
	r.Link(3, 2)
	r.report(3, true, payload.Retried)
	r.flush()
	unsealed := r.files.active[bodyLane].name
	data := r.dir.Files()[unsealed]
	r.check(r.Close())
	files := r.dir.Files()
	files[unsealed] = data
	r.check(os.MkdirAll(filepath.Dir(folder), 0o755))
	r.check(os.Mkdir(folder, 0o755)) // an old version's files are never written again
	for name, data := range files {
		r.check(os.WriteFile(filepath.Join(folder, name), data, 0o644))
	}
}
