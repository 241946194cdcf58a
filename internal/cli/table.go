package cli

import (
	"fmt"
	"strconv"
	"unicode/utf8"
)

const columnGap = 2

// cells holds a table until its widths are known. The blocks of a long list reuse it.
type cells struct {
	text []byte
	ends []int // of each cell in the text
}

// printTable aligns rows, whose cells it prints as fmt does, but escaped. Package tabwriter
// is too slow for a long list of jobs.
func (c *call) printTable(rows [][]any) error {
	text, ends := c.cells.text[:0], c.cells.ends[:0]
	var widths []int
	for _, row := range rows {
		for column, cell := range row {
			start := len(text)
			text = appendCell(text, cell)
			if ends = append(ends, len(text)); column == len(widths) {
				widths = append(widths, 0)
			}
			widths[column] = max(widths[column], utf8.RuneCount(text[start:])+columnGap)
		}
	}
	c.cells = cells{text, ends}
	start := 0
	for _, row := range rows {
		line := c.out.AvailableBuffer()
		for column, end := range ends[:len(row)] {
			cell := text[start:end]
			if line, start = append(line, cell...), end; column < len(row)-1 {
				for range widths[column] - utf8.RuneCount(cell) {
					line = append(line, ' ')
				}
			}
		}
		if _, err := c.out.Write(append(line, '\n')); err != nil {
			return err
		}
		ends = ends[len(row):]
	}
	return nil
}

func appendCell(text []byte, cell any) []byte {
	switch cell := cell.(type) {
	case string:
		return append(text, escape(cell, "")...)
	case int:
		return strconv.AppendInt(text, int64(cell), 10)
	case uint32:
		return strconv.AppendUint(text, uint64(cell), 10)
	case uint64:
		return strconv.AppendUint(text, cell, 10)
	}
	return append(text, escape(fmt.Sprint(cell), "")...)
}
