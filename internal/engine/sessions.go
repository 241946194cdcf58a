package engine

import (
	"iter"
	"slices"
)

// sessions holds the connected sessions by their clients' ids, which only grow.
type sessions struct {
	byClient map[uint64]*Session
	clients  []uint64 // in order; up to half of them have disconnected
}

func newSessions() sessions { return sessions{byClient: map[uint64]*Session{}} }

func (all *sessions) add(s *Session) {
	all.byClient[s.Client()] = s
	all.clients = append(all.clients, s.Client())
}

func (all *sessions) remove(client uint64) {
	if delete(all.byClient, client); len(all.clients) > 2*len(all.byClient) {
		all.clients = slices.DeleteFunc(all.clients, func(id uint64) bool { return all.byClient[id] == nil })
	}
}

// after yields, in order, the sessions whose clients' ids are above the given one.
func (all *sessions) after(client uint64) iter.Seq[*Session] {
	return func(yield func(*Session) bool) {
		i, _ := slices.BinarySearch(all.clients, client)
		for _, id := range all.clients[i:] {
			if s := all.byClient[id]; s != nil && id > client && !yield(s) {
				return
			}
		}
	}
}
