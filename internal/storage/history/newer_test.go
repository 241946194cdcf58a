package history

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"beanpole/internal/test/crashfs"
	"beanpole/tube"
)

// rollBack reopens the store on files that a later release has written until now.
func (r *rig) rollBack() (newer map[string][]byte) {
	r.fail(1, "mail")
	r.finish(2, "mail")
	r.check(r.Close())
	newer = r.dir.Files()
	newer["0000000005.traces"] = []byte(header + secret(1))
	for _, data := range newer {
		data[len(magic)]++
	}
	now := wallTime()
	r.options.WrittenAt = func(name string) tube.Time {
		if name == "0000000001.steps" {
			return now - tube.Time(20*day)
		}
		return now
	}
	r.open(crashfs.With(newer))
	return newer
}

func TestANewerFormatStaysUnreadForAWeek(t *testing.T) {
	withRig(t, 1<<20, func(r *rig) {
		newer := r.rollBack()
		r.expect(fmt.Sprint(r.Stats().Bytes, r.Stats().Errors), fmt.Sprint(r.dir.Size(), 1))
		r.wait(6 * day)
		r.fail(3, "mail")
		r.SetRetention(byName)
		r.restart()
		r.wait(day - time.Minute)
		r.expect(r.finished(), "3 delete failed <reason 3> +body")
		r.expect(r.story(1, "uuid-2"), "")
		for name, data := range newer {
			if !bytes.Equal(r.dir.Files()[name], data) {
				r.t.Fatalf("%s has changed", name)
			}
		}
		r.wait(time.Minute)
		r.expectOnDisk(secret(1), false)
		r.expectOnDisk("uuid-2", false)
		r.expectOnDisk(secret(3), true)
	})
}

func TestANewerFormatGoesWhenItMust(t *testing.T) {
	for name, cause := range map[string]func(*rig){
		"an erasure":  func(r *rig) { r.check(r.EraseNewer(r.t.Context())) },
		"a full disk": func(r *rig) { r.GiveWay(1 << 20) },
		"a size of 0": func(r *rig) { r.options.Limit = 0; r.restart() },
	} {
		withRig(t, 1<<20, func(r *rig) {
			r.rollBack()
			r.expectOnDisk(secret(1), true)
			if cause(r); len(r.dir.Files()) > 0 {
				r.t.Fatalf("%s has left %d files", name, len(r.dir.Files()))
			}
		})
	}
}
