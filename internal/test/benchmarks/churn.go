package main

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"beanpole/internal/cli/bench"
	"beanpole/protocol"
)

var churn = section{"memory", "Memory under churn",
	"After | beanpole, MiB | beanstalkd, MiB | beanpole, jobs replaced | beanstalkd, jobs replaced",
	[]measurement{{"churn", compareChurn}}}

const (
	samples = 10
	// Sizes are spread evenly over the powers of two from minSize to maxSize.
	minSize, maxSize, meanSize = 16, 4096, 740
)

// compareChurn runs both servers at once, since it does not measure their speed.
func compareChurn(ctx context.Context, l *lab) (rows []row, err error) {
	jobs := l.scaled(million)
	if err := needMemory(2*jobs, meanSize); err != nil {
		return nil, err
	}
	var (
		group   sync.WaitGroup
		results [2][]figures
		errs    [2]error
	)
	for side, program := range l.programs() {
		group.Go(func() {
			results[side], errs[side] = with(ctx, l, program, setup{logged: l.logged}, func(s *server) ([]figures, error) {
				return s.sampleChurn(jobs)
			})
		})
	}
	group.Wait()
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	for i, ours := range results[0] {
		theirs, after := results[1][i], l.churn*time.Duration(i)/samples
		rows = append(rows, row{after.String(), number(ours[0]), number(theirs[0]), count(int(ours[1])), count(int(theirs[1]))})
	}
	return rows, nil
}

// sampleChurn keeps replacing jobs chosen at random, so that neighbours in memory
// die at different times. It samples the memory and the number replaced.
func (s *server) sampleChurn(jobs int) (sampled []figures, err error) {
	random, filler := rand.New(rand.NewPCG(1, 1)), make([]byte, maxSize)
	put := func(dst []byte, _ int) []byte {
		return bench.AppendPut(dst, 0, filler[:int(minSize*math.Pow(maxSize/minSize, random.Float64()))])
	}
	ids := make([]uint64, jobs)
	for i := range ids {
		ids[i] = uint64(i + 1)
	}
	replaced := 0
	replace := func(dst []byte, i int) []byte {
		victim := &ids[random.IntN(jobs)]
		dst = put(bench.AppendDelete(dst, *victim), i)
		replaced++
		*victim = uint64(jobs + replaced)
		return dst
	}

	err = s.repeat(jobs, put, protocol.Inserted)
	for start := time.Now(); err == nil && len(sampled) <= samples; {
		if time.Since(start) < s.churn*time.Duration(len(sampled))/samples {
			err = s.repeat(2000, replace, protocol.Deleted, protocol.Inserted)
			continue
		}
		var resident float64
		resident, err = s.resident()
		sampled = append(sampled, figures{resident, float64(replaced)})
	}
	return sampled, err
}
