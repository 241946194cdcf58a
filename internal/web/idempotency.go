package web

import (
	"crypto/sha256"
	"errors"
	"net/http"
	"sync"

	"github.com/beanstalkd/go-beanstalk"

	"beanpole/internal/cli/client"
	"beanpole/protocol"
)

const rememberedPuts = 1024

type digest = [sha256.Size]byte

// recentPuts remembers the latest puts that had an Idempotency-Key, so that a caller
// who has lost the answer can ask again. It keeps digests, so its size is fixed.
type recentPuts struct {
	mu    sync.Mutex
	byKey map[digest]*keyedPut
	keys  [rememberedPuts]digest // a ring, in which next is the oldest
	next  int
}

// A keyedPut is all the requests with one key.
type keyedPut struct {
	mu      sync.Mutex // held while one of them runs
	request digest     // of the one that has added a job, or may have
	job     added
	unknown bool // it ended without an answer from the queue
}

func (all *recentPuts) withKey(key digest) *keyedPut {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byKey == nil {
		all.byKey = map[digest]*keyedPut{}
	}
	if all.byKey[key] == nil {
		delete(all.byKey, all.keys[all.next])
		all.byKey[key], all.keys[all.next] = new(keyedPut), key
		all.next = (all.next + 1) % rememberedPuts
	}
	return all.byKey[key]
}

// once calls put, unless an earlier request with the same key has added a job, or may have.
func (all *recentPuts) once(r *http.Request, body []byte, put func() (added, error)) (added, error) {
	key := r.Header.Get("Idempotency-Key")
	if key == "" {
		return put()
	}
	bodySum := sha256.Sum256(body)
	request := sha256.Sum256(append(bodySum[:], r.URL.Path+"?"+r.URL.Query().Encode()...))

	p := all.withKey(sha256.Sum256([]byte(key)))
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.unknown:
		return added{}, fail(http.StatusUnprocessableEntity, "an earlier try got no answer from the queue, and may have added the job")
	case p.job.ID != 0 && p.request != request:
		return added{}, fail(http.StatusUnprocessableEntity, "an earlier try, with other contents, has added job %d", p.job.ID)
	case p.job.ID != 0:
		p.job.Repeated = true
		return p.job, nil
	}
	job, err := put()
	if err == nil {
		p.request, p.job = request, job
	}
	p.unknown = err != nil && !isRefusal(err)
	return job, err
}

// isRefusal reports whether an error shows that a put has added nothing.
func isRefusal(err error) bool {
	_, explained := errors.AsType[*statusError](err)
	return explained || client.IsNotFound(err) || refusedWith(err, beanstalk.ErrDraining, protocol.Draining)
}
