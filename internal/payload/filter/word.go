package filter

import (
	"bytes"
	"regexp"
	"strings"

	"beanpole/internal/payload"
	"beanpole/tube"
)

// A word is what someone types who knows no more than an order's number, an address or a class.
type word struct {
	text  []byte
	value *payload.Where
	id    uint64 // if it could be one
	story []byte // likewise

	class     className
	className []byte // its last part, or nil if it cannot be a class
}

var (
	uuidForm  = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)
	classForm = regexp.MustCompile(`^(?:.*[\\/])?([\pL_][\pL\d_]*)(?:::class)?$`)
)

// storyOf reads a uuid as it is pasted. Laravel writes its own in lower case.
func storyOf(text string) string {
	if text = strings.TrimSpace(text); uuidForm.MatchString(text) {
		return strings.ToLower(text)
	}
	return text
}

func parseWord(text string) (w word, err error) {
	text = strings.TrimSpace(text)
	if id, err := parseID(strings.TrimPrefix(text, "#")); err == nil { // lists write #17
		w.id, text = id, strings.TrimPrefix(text, "#")
	}
	w.text, w.value = []byte(text), payload.AnyWhere(text)
	if uuidForm.MatchString(text) {
		w.story = []byte(storyOf(text))
	}
	if match := classForm.FindStringSubmatch(text); match != nil {
		w.className = []byte(match[1])
		w.class, err = parseClassName(text)
		return w, err
	}
	return w, want(text != "", "more than spaces")
}

func (w *word) isIn(job *tube.Job, end *End, body []byte) bool {
	switch {
	case job.ID == w.id, job.Tube == string(w.text), job.Origin == string(w.text), job.Group == string(w.text), w.value.In(body):
		return true
	case end != nil && (payload.HasWord(end.Reason, w.text) || w.story != nil && bytes.EqualFold(end.Story, w.story)):
		return true
	case end == nil && w.story != nil && isOfStory(body, w.story):
		return true
	case w.className != nil && end != nil && w.class.isStored(end.Class):
		return true
	case w.className != nil && payload.MayName(body, w.className) && w.class.isOf(body, payload.Level):
		return true
	}
	return payload.IsTextWith(body, w.text)
}
