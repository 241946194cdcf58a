package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"beanpole/internal/cli/client"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// escape replaces the characters that a terminal would act on or hide with Go's
// escape sequences, except for those in keep.
func escape(text, keep string) string {
	if isPrintableASCII(text) {
		return text
	}
	var safe strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if char := text[:size]; strconv.IsPrint(r) && utf8.ValidString(char) || strings.ContainsRune(keep, r) {
			safe.WriteString(char)
		} else {
			safe.WriteString(strings.Trim(strconv.Quote(char), `"`))
		}
		text = text[size:]
	}
	return safe.String()
}

func isPrintableASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

func printJSON[T any](c *call, value T) error {
	encoder := json.NewEncoder(c.out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printList prints a JSON array, or a table under a heading of words.
func printList[T any](c *call, items []T, heading string, row func(T) []any) error {
	if c.json {
		return printJSON(c, append([]T{}, items...)) // never null
	}
	rows := make([][]any, 1, 1+len(items))
	for word := range strings.FieldsSeq(heading) {
		rows[0] = append(rows[0], word)
	}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	return c.printTable(rows)
}

// span writes seconds as 1h2m3s.
func span[T uint32 | uint64](seconds T) string {
	return (time.Duration(seconds) * time.Second).String()
}

func countJobs(n int) string {
	if n == 1 {
		return "1 job"
	}
	return strconv.Itoa(n) + " jobs"
}

// report prints how many jobs a command has changed.
func (c *call) report(verb string, count int) error {
	if c.json {
		return printJSON(c, map[string]int{verb: count})
	}
	_, err := fmt.Fprintln(c.out, verb, countJobs(count))
	return err
}

// reportTube is report for the outcome of a command on a whole tube.
func (c *call) reportTube(verb, tube string, count int, err error) error {
	if err != nil {
		return aboutTube(tube, err)
	}
	return c.report(verb, count)
}

func aboutTube(name string, err error) error {
	if client.IsNotFound(err) {
		return fmt.Errorf("tube %s: %w", name, client.ErrNotFound)
	}
	return err
}

// eachJob calls do for each id, and goes on past jobs that are not found. The
// server also answers NOT_FOUND for a job in the wrong state, and reason tells
// the user about that case.
func (c *call) eachJob(verb string, ids []uint64, reason string, do func(id uint64) error) error {
	var failures []error
	done := 0
	for _, id := range ids {
		if err := do(id); client.IsNotFound(err) {
			failures = append(failures, fmt.Errorf("job %d: %w, or %s", id, client.ErrNotFound, reason))
		} else if err != nil {
			return fmt.Errorf("job %d: %w", id, err)
		} else {
			done++
		}
	}
	return errors.Join(append(failures, c.report(verb, done))...)
}
