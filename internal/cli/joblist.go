package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"unicode/utf8"

	"beanpole/internal/cli/client"
	"beanpole/internal/payload"
)

const (
	previewLen   = 48
	classLen     = 100
	maxPreviewed = 1 << 20  // a preview costs the transfer of the whole body
	previewBytes = 16 << 20 // of the bodies that are fetched at once
)

// A jobList prints jobs a block at a time, so that its memory does not grow with their
// number. The columns of a table are aligned within each block.
type jobList struct {
	*call
	finished bool // the jobs are from the history

	block      []client.Job
	count      int
	begun      bool
	hasClasses bool // the table has a column for them
}

func (l *jobList) add(jobs []client.Job) error {
	l.block, l.count = append(l.block, jobs...), l.count+len(jobs)
	if len(l.block) < listPage {
		return nil
	}
	return l.printBlock()
}

func (l *jobList) end() error {
	err := l.printBlock()
	if err == nil && l.json {
		_, err = l.out.WriteString("]\n")
	}
	return err
}

func (l *jobList) printBlock() (err error) {
	switch {
	case l.json:
		err = printElements(l.call, l.block, l.begun)
	case l.finished:
		err = l.printFinished()
	default:
		err = l.printLive()
	}
	l.block, l.begun = l.block[:0], true
	return err
}

// printElements prints a block as a part of one JSON array.
func printElements[T any](c *call, block []T, begun bool) error {
	var array bytes.Buffer
	encoder := json.NewEncoder(&array)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(append([]T{}, block...)); err != nil { // never null
		return err
	}
	text := bytes.TrimSuffix(array.Bytes(), []byte("]\n"))
	if begun {
		if len(block) == 0 {
			return nil
		}
		text[0] = ','
	}
	_, err := c.out.Write(text)
	return err
}

func (l *jobList) heading(words ...any) [][]any {
	if l.begun {
		return nil
	}
	return [][]any{words}
}

// printLive has a column for classes if any of the first block's jobs has one, since the
// bodies of a framework all begin alike.
func (l *jobList) printLive() error {
	const classColumn = 8
	previews, err := l.previews(l.block)
	if err != nil {
		return err
	}
	rows := l.heading("ID", "STATE", "PRIORITY", "AGE", "LEFT", "RESERVES", "ORIGIN", "SIZE", "CLASS", "BODY")
	for _, j := range l.block {
		left, p := "-", previews[j.ID]
		if j.State == "reserved" || j.State == "delayed" {
			left = span(j.TimeLeft)
		}
		l.hasClasses = l.hasClasses || p.class != "" && !l.begun
		rows = append(rows, []any{j.ID, j.State, j.Priority, span(j.Age), left, j.Reserves, cmp.Or(j.Origin, "-"), j.Size, cmp.Or(p.class, "-"), p.start})
	}
	if !l.hasClasses {
		for i, row := range rows {
			rows[i] = slices.Delete(row, classColumn, classColumn+1)
		}
	}
	return l.printTable(rows)
}

func (l *jobList) printFinished() error {
	rows := l.heading("ID", "ENDED", "HOW", "CLIENT", "RAN", "RESERVES", "ORIGIN", "SIZE", "CLASS", "REASON", "BODY")
	for _, j := range l.block {
		p, err := l.previewFinished(j)
		if err != nil {
			return err
		}
		rows = append(rows, []any{
			j.ID, localTime(j.Time), ending(j), who(&j.Circumstances), fraction(j.Ran), j.Reserves, cmp.Or(j.Origin, "-"), j.Size,
			cmp.Or(p.class, "-"), cmp.Or(shorten([]byte(j.Reason), classLen), "-"), p.start,
		})
	}
	return l.printTable(rows)
}

// A preview is the class and the start of a body, or else says why there is none.
type preview struct{ class, start string }

func previewOf(body []byte) preview {
	if body == nil {
		return preview{start: "(gone)"}
	}
	name, _ := payload.AppendClass(nil, body)
	return preview{shorten(name, classLen), shorten(body, previewLen)}
}

func (c *call) previews(jobs []client.Job) (map[uint64]preview, error) {
	previews := make(map[uint64]preview, len(jobs))
	var ids []uint64
	size := 0
	for i, job := range jobs {
		if job.Size > maxPreviewed {
			previews[job.ID] = preview{start: "(large)"}
		} else {
			ids, size = append(ids, job.ID), size+job.Size
		}
		if len(ids) < client.MaxPipelined && size < previewBytes && i < len(jobs)-1 {
			continue
		}
		bodies, damaged, err := c.Bodies(ids)
		if err != nil {
			return nil, err
		}
		for n, id := range ids {
			previews[id] = previewOf(bodies[n])
		}
		for _, id := range damaged {
			previews[id] = preview{start: "(damaged)"}
		}
		ids, size = ids[:0], 0
	}
	return previews, nil
}

func (c *call) previewFinished(job client.Job) (preview, error) {
	switch {
	case !job.BodyKept:
		return preview{start: "(not kept)"}, nil
	case job.Size > maxPreviewed:
		return preview{start: "(large)"}, nil
	}
	body, err := c.FinishedBody(job.ID)
	if client.IsNotFound(err) {
		return previewOf(nil), nil
	}
	return previewOf(body), err
}

func shorten(text []byte, characters int) string {
	rest := text
	for ; characters > 0 && len(rest) > 0; characters-- {
		_, size := utf8.DecodeRune(rest)
		rest = rest[size:]
	}
	if len(rest) == 0 {
		return string(text)
	}
	return string(text[:len(text)-len(rest)]) + "..."
}
