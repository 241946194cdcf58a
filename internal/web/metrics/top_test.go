package metrics

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"beanpole/internal/server"
)

func TestTopAgreesWithASort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	byJobs := func(a, b *server.Tube) int { return cmp.Compare(a.Jobs.Total(), b.Jobs.Total()) }
	for range 200 {
		top := Top{Limit: 1 + random.IntN(20), Compare: byJobs}
		var all []*server.Tube
		for _, name := range random.Perm(random.IntN(100)) {
			all = append(all, new(holding(fmt.Sprint(name), random.IntN(10))))
			top.Offer(all[len(all)-1])
		}
		slices.SortFunc(all, func(a, b *server.Tube) int { return cmp.Or(byJobs(a, b), cmp.Compare(a.Name, b.Name)) })
		if !slices.EqualFunc(top.Sorted(), all[:min(len(all), top.Limit)], func(a, b *server.Tube) bool { return a.Name == b.Name }) {
			t.Fatalf("the first %d of %d differ", top.Limit, len(all))
		}
	}
}
