package payload

import (
	"encoding/json"
	"strings"
)

// A jsonStamp has the fields of all the stamps that are read.
type jsonStamp struct {
	RetryCount                       int
	RedeliveredAt                    string
	ID                               json.RawMessage
	ExceptionClass, ExceptionMessage string
	FlattenException                 struct {
		File  string
		Line  int
		Trace string `json:"trace_as_string"`
	}
}

// readJSONMessage reads what Symfony's JSON serializer writes: each class of stamp is a header,
// whose value is a list in JSON.
func readJSONMessage(body []byte) *message {
	var envelope struct {
		Body    string
		Headers map[string]string
	}
	if json.Unmarshal(body, &envelope) != nil {
		return nil
	}
	stamps := func(class string) (list []jsonStamp) {
		// A field of another type is passed over.
		_ = json.Unmarshal([]byte(envelope.Headers["X-Message-Stamp-"+stampNamespace+class]), &list)
		return list
	}
	m := &message{content: []byte(envelope.Headers["type"] + " " + envelope.Body), gaveUp: len(stamps(failureStamp)) > 0}
	for _, s := range stamps(redeliveryStamp) {
		m.redeliveries = append(m.redeliveries, redelivery{s.RetryCount, s.RedeliveredAt})
	}
	for _, s := range stamps(idStamp) {
		m.id = jobID(strings.Trim(string(s.ID), `"`))
	}
	for _, s := range stamps(errorStamp) {
		details := &s.FlattenException
		m.exception = exception{class: s.ExceptionClass, message: s.ExceptionMessage, file: details.File, line: details.Line, trace: details.Trace}
	}
	return m
}
