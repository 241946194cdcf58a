package compat_test

import "slices"

// A watchHistory keeps a client from going round several tubes, which beanpole answers
// differently on purpose. To come back to a tube alone, a client must ignore it, watch it
// again, and then ignore another.
type watchHistory struct {
	ignored  []string
	cameBack bool
}

// admit notes a command, and reports whether the client may send it.
func (h *watchHistory) admit(words []string) bool {
	switch words[0] {
	case "watch":
		h.cameBack = h.cameBack || slices.Contains(h.ignored, words[1])
	case "ignore":
		h.ignored = append(h.ignored, words[1])
		return !h.cameBack
	}
	return true
}
