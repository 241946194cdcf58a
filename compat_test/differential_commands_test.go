package compat_test

import (
	"fmt"
	"strconv"
	"strings"

	"beanpole/protocol"
)

func oneOf[T any](c *comparison, choices ...T) T { return choices[c.rand.IntN(len(choices))] }

// commandForms are the commands that are answered at once, repeated by weight.
var commandForms = []string{
	"PUT", "PUT", "PUT", "PUT", "PUT", "PUT",
	"use TUBE", "use TUBE", "watch TUBE", "watch TUBE", "ignore TUBE", "ignore TUBE", "ignore default",
	"reserve-with-timeout 0", "reserve-with-timeout 0", "reserve-with-timeout 0", "reserve-job ID",
	"delete ID", "delete ID", "delete ID", "touch ID",
	"release ID PRIORITY DELAY", "release ID PRIORITY DELAY", "bury ID PRIORITY", "bury ID PRIORITY",
	"kick BOUND", "kick-job ID", "peek ID", "peek-ready", "peek-delayed", "peek-buried",
	"stats", "stats-job ID", "stats-job ID", "stats-tube TUBE",
	"list-tubes", "list-tube-used", "list-tubes-watched",
}

func (c *comparison) command(p *twin) string {
	form := oneOf(c, commandForms...)
	if form == "PUT" {
		return c.put()
	}
	words := c.fill(p, form)
	if !p.watches.admit(words) {
		return "list-tubes-watched"
	}
	return strings.Join(words, " ")
}

// fill returns a form's words, with values for those in capitals.
func (c *comparison) fill(p *twin, form string) []string {
	words := strings.Fields(form)
	for i, word := range words {
		switch word {
		case "TUBE":
			words[i] = c.tube()
		case "ID":
			words[i] = c.id(p)
		case "PRIORITY":
			words[i] = c.priority()
		case "DELAY":
			words[i] = c.delay()
		case "BOUND":
			words[i] = c.bound()
		}
	}
	return words
}

func (c *comparison) put() string {
	body := make([]byte, oneOf(c, 0, 1, 5, 5, 20, 20, largestBody, largestBody+protocol.RoomAboveLimit+1)) // too large for a worker too
	for i := range body {
		body[i] = oneOf[byte](c, 'a', 'b', ' ', '\r', '\n', 0, 0xff)
	}
	return fmt.Sprintf("put %s %s %s %d\r\n%s", c.priority(), c.delay(), c.duration(), len(body), body)
}

func (c *comparison) tube() string {
	return oneOf(c, "default", "default", "mail", "mail", "video", "007", "A+/;.$_()-", strings.Repeat("n", 200))
}

func (c *comparison) id(p *twin) string {
	switch n := c.rand.IntN(20); {
	case n < 12 && len(p.held) > 0:
		return oneOf(c, p.held...)
	case n == 19:
		return oneOf(c, "0", "4294967297", "18446744073709551615")
	}
	return strconv.Itoa(max(1, c.lastID+1-c.rand.IntN(20)))
}

func (c *comparison) priority() string {
	return oneOf(c, "0", "1", "1", "1023", "1024", "1024", "2147483648", "4294967295")
}

func (c *comparison) delay() string { return oneOf(c, "0", "0", "0", c.duration()) }

// duration outlasts the test.
func (c *comparison) duration() string { return oneOf(c, "1000", "2000", "3000", "4294967295") }

func (c *comparison) bound() string {
	if c.awaitedTubes() != nil {
		return oneOf(c, "0", "1") // of several, a waiter gets beanpole's most urgent job
	}
	return oneOf(c, "0", "1", "2", "100", "4294967295")
}

// malformed returns a damaged command. Some damage leaves it valid.
func (c *comparison) malformed(p *twin) string {
	form := oneOf(c, append([]string{"pause-tube TUBE 1000", "reserve 0", "quip"}, commandForms...)...)
	switch form {
	case "PUT": // none that announces a body, which beanstalkd would run as a command
		return oneOf(c, "put", "put ", "put 1", "put 1 0 1000", "put 1 0 1000 x", "put 1 0 1000 -1",
			"put 1 0 1000 4294967296", "put 1 0 1000 5 5", "put 1 0 1000 5x", "putt 1 0 1000 5")
	case "kick BOUND": // beanstalkd reads whatever starts like a number
		return oneOf(c, "kick", "kick ", "kick x", "kick  1", "kick 1 ", "kick1", "kick 18446744073709551616")
	case "reserve-with-timeout 0": // beanstalkd reads anything as one
		return oneOf(c, "reserve-with-timeout", "reserve-with-timeout  0", "reserve-with-timeout 0 ", "reserve-with")
	case "reserve 0":
		return oneOf(c, "reserve 0", "reserve ", "reserved", "Reserve")
	}

	words := c.fill(p, form)
	last, some := len(words)-1, c.rand.IntN(len(words))
	switch c.rand.IntN(8) {
	case 0:
		words = words[:last]
	case 1:
		words = append(words, oneOf(c, "", "1", "x"))
	case 2:
		words[0] = oneOf(c, strings.ToUpper(words[0]), words[0][1:], words[0]+"x", words[0]+"-")
	case 3:
		words[some] = oneOf(c, " ", "\t", "-", "+", "0", "\x00") + words[some]
	case 4:
		words[some] += oneOf(c, " ", "\t", "x", "*", "\x00", "é", "\n")
	case 5:
		words[last] = oneOf(c, "", "x", "-1", "1.5", "0x1", "4294967296", "18446744073709551616")
	case 6:
		words[last] = strings.Repeat("n", oneOf(c, 201, 230, 1000))
	case 7:
		return strings.Join(words, oneOf(c, "", "\t", "  ")) + oneOf(c, "", " ")
	}
	return strings.Join(words, " ")
}
