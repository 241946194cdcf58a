package web

import (
	"cmp"
	"encoding/json"
	"regexp"

	"beanpole/internal/payload"
)

// classOf returns the PHP class of a job, and what wrote it. It unserializes nothing.
func classOf(body []byte) (framework, class string) {
	var fields struct {
		Job, DisplayName string
		Data             json.RawMessage
		Headers          struct{ Type string }
		Body             string
	}
	// A field of another type is skipped, as when PHP writes empty headers as [].
	_ = json.Unmarshal(body, &fields)
	if class = laravelClass(fields.Job, fields.DisplayName, fields.Data); class != "" {
		framework = "Laravel"
	} else if class = fields.Headers.Type; class != "" && fields.Body != "" {
		framework = "Symfony"
	} else if class = payload.MessageClass(cmp.Or(fields.Body, string(body))); class != "" {
		framework = "Symfony"
	} else if class = payload.Class(body); class != "" {
		framework = "PHP"
	}
	return framework, cut([]byte(class), 2*shownExcerpt)
}

// handler is Laravel 4's job: a class, and perhaps a method. A plain word in lower
// case is not taken for one, since other JSON has a job and its data too.
var handler = regexp.MustCompile(`^\\?([\pL_][\pL\d_.\\]*)@\w+$|^\\?(\p{Lu}[\pL\d_\\]*)$`)

// laravelClass takes the best name that a payload's version has. One key is not
// enough to recognise Laravel, since other JSON often has a displayName too.
func laravelClass(job, displayName string, data json.RawMessage) string {
	if job == "" {
		return ""
	}
	var call struct{ CommandName, Command string }
	_ = json.Unmarshal(data, &call) // the data of Laravel 4 may be anything
	if class := cmp.Or(displayName, call.CommandName, payload.Class([]byte(call.Command))); class != "" {
		return class
	}
	if match := handler.FindStringSubmatch(job); match != nil && data != nil {
		return match[1] + match[2]
	}
	return ""
}
