package compat_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maskReply returns a reply as lines, without what the servers may differ in.
func maskReply(line, body string) []string {
	if !strings.HasPrefix(line, "OK ") {
		return []string{line, body}
	}
	lines := strings.Split(body, "\n")
	if strings.HasPrefix(body, "---\n- ") {
		slices.Sort(lines)
		return append([]string{line}, lines...)
	}

	ofServer := strings.Contains(body, "\npid: ")
	masked := []string{"OK"} // the length follows from the values
	for _, entry := range lines {
		key, value, ok := strings.Cut(entry, ": ")
		switch {
		case !ok:
			masked = append(masked, entry)
		case !strings.HasPrefix(key, "beanpole-"):
			masked = append(masked, key+": "+maskValue(key, value, ofServer))
		}
	}
	return masked
}

func maskValue(key, value string, ofServer bool) string {
	switch key {
	case "age", "uptime", "rusage-utime", "rusage-stime", "pid", "version":
		return "*"
	case "id":
		if ofServer {
			return "*"
		}
	case "time-left", "pause-time-left":
		// A conversation's durations are thousands of seconds apart.
		if n, err := strconv.Atoi(value); err == nil && n > 0 {
			return fmt.Sprint("about ", (n+500)/1000*1000)
		}
	case "hostname", "os", "platform":
		return strings.Trim(value, `"`) // beanpole quotes what YAML would misread
	}
	return value
}

// discount lowers the counters in a masked reply by the given amounts.
func discount(reply []string, excess map[string]int) []string {
	for i, entry := range reply {
		key, value, _ := strings.Cut(entry, ": ")
		if n, err := strconv.Atoi(value); err == nil && excess[key] != 0 {
			reply[i] = fmt.Sprintf("%s: %d", key, n-excess[key])
		}
	}
	return reply
}

// contrast shows two replies, leaving out the lines that they share.
func contrast(ours, theirs []string) string {
	if len(ours) == len(theirs) {
		var left, right []string
		for i := range ours {
			if ours[i] != theirs[i] {
				left, right = append(left, ours[i]), append(right, theirs[i])
			}
		}
		ours, theirs = left, right
	}
	return fmt.Sprintf("beanpole:   %q\nbeanstalkd: %q", ours, theirs)
}
