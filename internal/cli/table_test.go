package cli

import (
	"bufio"
	"strings"
	"testing"
	"time"
)

func TestATableAlignsCharactersAndEscapesItsCells(t *testing.T) {
	var text strings.Builder
	c := &call{out: bufio.NewWriterSize(&text, 16)}
	err := c.printTable([][]any{
		{"ID", "NAME", "REST"},
		{uint64(1234), "größer", -1},
		{uint32(5), "a\tb", time.Minute},
		{"", "", "\x1b[2J"},
	})
	if err != nil || c.out.Flush() != nil {
		t.Fatal(err)
	}
	const want = `ID    NAME    REST
1234  größer  -1
5     a\tb    1m0s
              \x1b[2J
`
	if text.String() != want {
		t.Errorf("the table is\n%s\nwant\n%s", &text, want)
	}
}
