package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"beanpole/internal/cli/bench"
	"beanpole/protocol"
)

const tenants = 1000

// framework sends what Laravel's driver does for each job, on 64 connections.
func framework(ctx context.Context, s *server) (jobs, seconds float64, err error) {
	puts := make([][]byte, tenants)
	for tenant := range puts {
		puts[tenant] = bench.AppendPut(nil, 0, laravelPayload(tenant))
	}
	conns := make([]*bench.Conn, usualLoad.Connections)
	for i := range conns {
		if conns[i], err = s.connect(ctx, 2<<10); err != nil {
			return 0, 0, err
		}
	}
	var begun atomic.Uint64
	var workers sync.WaitGroup
	failures, start := make([]error, len(conns)), time.Now()
	for i, c := range conns {
		workers.Go(func() {
			for more := true; more; more = failures[i] == nil && time.Since(start) < s.duration {
				failures[i] = frameworkJob(c, puts[begun.Add(1)%tenants])
			}
		})
	}
	workers.Wait()
	seconds = time.Since(start).Seconds()
	stats, err := s.control.Stats("describe-tube default")
	if stats["total-keyless"] > 0 {
		err = errors.New("the server found no key in some payloads, which would make groups seem cheap")
	}
	return float64(begun.Load()), seconds, errors.Join(errors.Join(failures...), err)
}

func frameworkJob(c *bench.Conn, put []byte) (err error) {
	do := func(command string, want protocol.Reply) (number uint64) {
		if err != nil {
			return 0
		}
		var answer *bench.Answer
		answer, err = c.Do(command, want)
		return answer.Number
	}
	if do("use default", protocol.Using); err == nil {
		err = c.Exchange(put, 1, nil, protocol.Inserted)
	}
	do("watch default", protocol.Watching)
	id := strconv.FormatUint(do("reserve-with-timeout 5", protocol.Reserved), 10)
	do("stats-job "+id, protocol.OK)
	do("delete "+id, protocol.Deleted)
	return err
}

// laravelPayload returns a body of about 1 kB, whose tenant comes last, where it is slowest to find.
func laravelPayload(tenant int) []byte {
	const class, noteLen = `App\Jobs\ImportOrder`, 600
	command := fmt.Sprintf(`O:%d:"%s":2:{s:4:"note";s:%d:"%s";s:8:"tenantId";i:%d;}`, len(class), class, noteLen, strings.Repeat("n", noteLen), tenant)
	return fmt.Appendf(nil, `{"uuid":"00000000-0000-4000-8000-%012d","displayName":%q,"job":"Illuminate\\Queue\\CallQueuedHandler@call",`+
		`"maxTries":null,"maxExceptions":null,"failOnTimeout":false,"backoff":null,"timeout":null,"retryUntil":null,`+
		`"data":{"commandName":%[2]q,"command":%q}}`, tenant, class, command)
}
