package simulation_test

import (
	"io"

	"beanpole/internal/cluster"
	"beanpole/internal/cluster/bodyfiles"
)

// bodyCache differs from node to node, which must not make their copies differ. Most have
// room for no body, or for a few.
func (w *world) bodyCache() int64 { return []int64{1, 1, 400, 4000, 0}[w.random.IntN(5)] }

// A checkedKeeper is a checkedMachine that has its bodies in files.
type checkedKeeper struct {
	checkedMachine
	keeper cluster.BodyKeeper
}

func (k checkedKeeper) KeepBodies(lent cluster.Bodies) { k.keeper.KeepBodies(lent) }

func (k checkedKeeper) Referred(state io.Reader) ([]bodyfiles.Ref, error) {
	return k.keeper.Referred(state)
}

func (k checkedKeeper) ReadBodies(ids []uint64) ([]cluster.Body, error) {
	defer k.node.Suspend()()
	return k.keeper.ReadBodies(ids)
}

func (k checkedKeeper) Tidy(index uint64, spare int64) (bool, error) {
	defer k.node.Suspend()()
	return k.keeper.Tidy(index, spare)
}
