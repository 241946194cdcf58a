package memory_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"beanpole/internal/server/memory"
)

const (
	mib      = 1 << 20
	limit    = 192 * mib
	headroom = 24 * mib
)

// holdings are the bytes of each use.
type holdings [memory.Caches + 1]int64

func (h *holdings) account(limit int64) *memory.Account {
	a := memory.NewAccount(limit)
	for use := range h {
		a.Charge(memory.Use(use), func() int64 { return h[use] })
	}
	return a
}

var claims = []struct {
	memory.Claim
	use memory.Use
}{
	{memory.NewJob, memory.Jobs},
	{memory.RetriedJob, memory.Jobs},
	{memory.ExtraTube, memory.Tubes},
	{memory.WorkerTube, memory.Tubes},
	{memory.Stream, memory.Streams},
}

func TestRoom(t *testing.T) {
	for name, test := range map[string]struct {
		held          holdings // in MiB, as are the rest
		room          [5]int64 // in the order of claims
		excess, spare int64
	}{
		"empty":                         {holdings{}, [5]int64{192, 198, 201, 207, 210}, -216, 216},
		"full of jobs":                  {holdings{192}, [5]int64{0, 6, 9, 15, 18}, -24, 24},
		"full of tubes":                 {holdings{0, 192}, [5]int64{0, 15, 9, 15, 18}, -24, 24},
		"caches stop nobody":            {holdings{164, 0, 0, 0, 60}, [5]int64{28, 34, 37, 43, 46}, -52, -8},
		"buffers stop only new jobs":    {holdings{164, 0, 0, 60}, [5]int64{-32, 34, 37, 43, 46}, 8, -8},
		"streams leave the others some": {holdings{192, 0, 18}, [5]int64{-18, 3, 3, 3, 0}, -6, 6},
		"an overdraft of jobs":          {holdings{1000}, [5]int64{-808, -802, 3, 9, 12}, -18, 18},
		"an overdraft of tubes":         {holdings{0, 1000}, [5]int64{-808, -793, -799, -793, 3}, -9, 9},
	} {
		t.Run(name, func(t *testing.T) {
			for use := range test.held {
				test.held[use] *= mib
			}
			a := test.held.account(limit)
			for i, claim := range claims {
				if got := a.Room(claim.Claim); got != test.room[i]*mib {
					t.Errorf("claim %d has %d MiB of room, want %d", i, got/mib, test.room[i])
				}
			}
			if a.Excess() != test.excess*mib || a.Spare() != test.spare*mib {
				t.Errorf("the excess is %d MiB and %d are spare, want %d and %d", a.Excess()/mib, a.Spare()/mib, test.excess, test.spare)
			}
		})
	}
}

func TestHoldersOfOneUseAddUp(t *testing.T) {
	a := (&holdings{1, 2, 4, 8, 16}).account(limit)
	a.Charge(memory.Jobs, func() int64 { return 32 })
	if a.Of(memory.Jobs) != 33 || a.Held() != 47 || a.Total() != 63 {
		t.Errorf("jobs take %d bytes, of %d held and %d in all", a.Of(memory.Jobs), a.Held(), a.Total())
	}
}

func TestWithoutALimitAllFits(t *testing.T) {
	const huge = 1 << 50
	a := (&holdings{huge, huge, huge, huge, huge}).account(0)
	for i, claim := range claims {
		if a.Room(claim.Claim) != math.MaxInt64 {
			t.Errorf("claim %d has only %d bytes of room", i, a.Room(claim.Claim))
		}
	}
	if a.Excess() > 0 || a.Spare() < huge {
		t.Errorf("the excess is %d bytes, and %d are spare", a.Excess(), a.Spare())
	}
}

func TestHoldersThatAskKeepTheInvariant(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var held holdings
		a := held.account(limit)
		t.Repeat(map[string]func(*rapid.T){
			"take all that a claim may": func(t *rapid.T) {
				claim := rapid.SampledFrom(claims).Draw(t, "claim")
				held[claim.use] += max(0, a.Room(claim.Claim))
			},
			"grow unasked": func(t *rapid.T) {
				held[rapid.SampledFrom([]memory.Use{memory.Buffers, memory.Caches}).Draw(t, "use")] += rapid.Int64Range(0, limit).Draw(t, "bytes")
			},
			"free": func(t *rapid.T) {
				use := rapid.IntRange(0, len(held)-1).Draw(t, "use")
				held[use] -= rapid.Int64Range(0, held[use]).Draw(t, "bytes")
			},
			"": func(t *rapid.T) {
				held[memory.Buffers] -= min(held[memory.Buffers], max(0, a.Excess()))
				held[memory.Caches] -= min(held[memory.Caches], max(0, -a.Spare()))
				if a.Total() > limit+headroom {
					t.Fatalf("%v is over the limit and the headroom", held)
				}
				if left := held[memory.Buffers] - a.Excess(); left < headroom/8 {
					t.Fatalf("%v leaves buffers only %d bytes", held, left)
				}
			},
		})
	})
}
