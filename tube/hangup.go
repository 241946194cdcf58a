package tube

// NoteHangUp tells that a client had closed its side before it was sent any reservation
// that was made from some time on. It may be gone, or still read, as netcat does. So it is
// given those jobs, but if it leaves one unfinished, that reservation counts as nothing.
func (s *Scheduler) NoteHangUp(c *Client, unsentFrom Time) {
	if c.unsentFrom == 0 {
		c.unsentFrom = unsentFrom
	}
}

// mayBeUnseen reports whether a job has a reservation that may never have reached its client.
func (js *jobStore) mayBeUnseen(id uint64) bool {
	res := js.reservations.find(id)
	return res != nil && (res.client.unconfirmed == id || res.client.unsentFrom != 0 && res.since >= res.client.unsentFrom)
}
