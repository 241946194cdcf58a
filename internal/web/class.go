package web

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"strings"
)

// classOf returns the PHP class of a job, and what wrote it. It unserializes nothing.
func classOf(body []byte) (framework, class string) {
	var payload struct {
		Job, DisplayName string
		Data             json.RawMessage
		Headers          struct{ Type string }
		Body             string
	}
	// A field of another type is skipped, as when PHP writes empty headers as [].
	_ = json.Unmarshal(body, &payload)
	if class = laravelClass(payload.Job, payload.DisplayName, payload.Data); class != "" {
		framework = "Laravel"
	} else if class = payload.Headers.Type; class != "" && payload.Body != "" {
		framework = "Symfony"
	} else if class = envelopeClass(cmp.Or(payload.Body, string(body))); class != "" {
		framework = "Symfony"
	} else if class = serializedClass(body); class != "" {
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
	if class := cmp.Or(displayName, call.CommandName, serializedClass([]byte(call.Command))); class != "" {
		return class
	}
	if match := handler.FindStringSubmatch(job); match != nil && data != nil {
		return match[1] + match[2]
	}
	return ""
}

// serializedObject is the start of an object: C if its class serializes itself, else O.
var serializedObject = regexp.MustCompile(`^[OC]:\d+:"([^"]+)":\d+:\{`)

func serializedClass(serialized []byte) string {
	if match := serializedObject.FindSubmatch(serialized); match != nil {
		return string(match[1])
	}
	return ""
}

// envelopeMessage finds the message in a serialized envelope, after addslashes.
var envelopeMessage = regexp.MustCompile(`Messenger\\\\Envelope\\0message\\";[OCE]:\d+:\\"((?:[^\\":]|\\\\)+)`)

func envelopeClass(envelope string) string {
	// Symfony turns to base64 when the envelope is not UTF-8.
	if decoded, err := base64.StdEncoding.DecodeString(envelope); err == nil {
		envelope = string(decoded)
	}
	match := envelopeMessage.FindStringSubmatch(envelope)
	if match == nil {
		return ""
	}
	return strings.ReplaceAll(match[1], `\\`, `\`)
}
