package filter

import (
	"bytes"
	"errors"
	"strings"

	"beanpole/internal/payload"
)

// A className is a class as someone has typed it, in the form that fold gives.
type className struct {
	name  string
	whole bool // it began with a backslash, so as in PHP it has all of its namespace
}

func parseClassName(text string) (className, error) {
	text = strings.TrimSuffix(strings.Trim(text, " \t\r\n"), "::class")
	c := className{name: string(fold([]byte(text))), whole: strings.HasPrefix(text, `\`)}
	if c.name == "" || strings.HasSuffix(c.name, `\`) {
		return c, errors.New(`want a class, as in SendMail or App\Jobs\SendMail`)
	}
	return c, nil
}

// fold overwrites a name with one spelling of it: in lower case, since PHP ignores the case
// of ASCII, and with a single backslash between its parts, for a slash or a copy from JSON.
func fold(name []byte) []byte {
	folded := name[:0]
	for _, b := range name {
		switch {
		case 'A' <= b && b <= 'Z':
			folded = append(folded, b-'A'+'a')
		case b != '\\' && b != '/':
			folded = append(folded, b)
		case len(folded) > 0 && folded[len(folded)-1] != '\\':
			folded = append(folded, '\\')
		}
	}
	return folded
}

// isOfJob goes by the class that the history has stored, if the body is gone.
func (c className) isOfJob(end *End, body []byte, level int) bool {
	if end != nil && len(body) == 0 {
		return c.isStored(end.Class)
	}
	return c.isOf(body, level)
}

func (c className) isStored(class []byte) bool {
	return c.matches(append(make([]byte, 0, 256), class...))
}

// isOf reports whether the name is one that a job goes by.
func (c className) isOf(body []byte, level int) bool {
	class, other := payload.Classes(make([]byte, 0, 256), body, level)
	return c.matches(class) || c.matches(other)
}

// matches reports whether the name is a class, or its last parts. It overwrites the class.
func (c className) matches(class []byte) bool {
	class = fold(class)
	if namespace, ok := bytes.CutSuffix(class, []byte(c.name)); ok {
		return len(namespace) == 0 || !c.whole && namespace[len(namespace)-1] == '\\'
	}
	return c.lacksOnlyBackslashes(class)
}

// lacksOnlyBackslashes is for a full name that a shell was given without quotes.
func (c className) lacksOnlyBackslashes(class []byte) bool {
	rest := c.name
	for _, b := range class {
		switch {
		case b == '\\':
		case rest == "" || rest[0] != b:
			return false
		default:
			rest = rest[1:]
		}
	}
	return rest == ""
}
