package server

import "slices"

// A wait keeps some connections from their turns while a condition holds. That is checked
// once at the end of each pass, however many they are.
type wait struct {
	holds func(first *conn) bool
	conns []*conn
	tube  string // if they are puts that wait for its keys
}

type waits struct {
	all     []*wait
	forKeys map[string]*wait // by tube
}

func (ws *waits) begin(holds func(*conn) bool) *wait {
	w := &wait{holds: holds}
	ws.all = append(ws.all, w)
	return w
}

func (w *wait) add(c *conn) { c.waits, w.conns = true, append(w.conns, c) }

// waitWhile gives the connection no turn while a condition holds.
func (c *conn) waitWhile(condition func() bool) {
	c.server.waits.begin(func(*conn) bool { return condition() }).add(c)
}

// waitForKeys has a put wait with the others for its tube.
func (c *conn) waitForKeys() {
	ws, tube := &c.server.waits, c.session.Used()
	w := ws.forKeys[tube]
	if w == nil {
		if ws.forKeys == nil {
			ws.forKeys = map[string]*wait{}
		}
		w = ws.begin(func(first *conn) bool { return first.server.engine.PutAwaitsKeys(first.session) })
		w.tube, ws.forKeys[tube] = tube, w
	}
	w.add(c)
}

// resume ends the waits that are over, and those of connections that have all gone.
func (ws *waits) resume() {
	ws.all = slices.DeleteFunc(ws.all, func(w *wait) bool {
		for len(w.conns) > 0 && w.conns[0].finished {
			w.conns[0], w.conns = nil, w.conns[1:]
		}
		if len(w.conns) > 0 && w.holds(w.conns[0]) {
			return false
		}
		for _, c := range w.conns {
			c.waits = false
			c.makeRunnable()
		}
		delete(ws.forKeys, w.tube)
		return true
	})
}
