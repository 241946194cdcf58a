package web

import "beanpole/internal/payload"

// classOf returns what wrote a job, and as much of its PHP class as is shown.
func classOf(body []byte) (framework, class string) {
	name, writer := payload.AppendClass(nil, body)
	return string(writer), cut(name, 2*shownExcerpt)
}
