package conversation

import (
	"embed"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

//go:embed scripts/*.txt
var scripts embed.FS

// A Script is a conversation, in the format that the README beside the scripts gives.
type Script struct {
	Name string
	// BeanpoleOnly tells that beanstalkd cannot run the script, or answers otherwise.
	BeanpoleOnly bool

	maxJobSize int
	steps      []step
}

// Scripts returns all the scripts.
func Scripts(t *testing.T) (all []*Script) {
	t.Helper()
	files, err := scripts.ReadDir("scripts")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		all = append(all, readScript(t, strings.TrimSuffix(file.Name(), ".txt"), "scripts/"+file.Name()))
	}
	return all
}

// A step is a line of a script, or a run of lines that act as one.
type step struct {
	line   int
	client string // empty for a step that acts on the server
	action string
	text   string
}

var (
	clientLine = regexp.MustCompile(`^([a-z])([<>|=~]| closes$| half-closes$| is dropped$) ?(.*)$`)
	repetition = regexp.MustCompile(`\{([^{}]+)\*(\d+)\}`)
)

func readScript(t *testing.T, name, path string) *Script {
	t.Helper()
	text, err := scripts.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	s := &Script{Name: name, maxJobSize: 65535}
	for i, line := range strings.Split(string(text), "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		if err := s.parse(i+1, line); err != nil {
			t.Fatalf("%s:%d: %v", path, i+1, err)
		}
	}
	return s
}

func (s *Script) parse(number int, line string) (err error) {
	if m := clientLine.FindStringSubmatch(line); m != nil {
		return s.add(step{line: number, client: m[1], action: strings.TrimSpace(m[2]), text: m[3]})
	}
	switch word, rest, _ := strings.Cut(line, " "); word {
	case "max-job-size":
		s.maxJobSize, err = strconv.Atoi(rest)
	case "differs:":
		s.BeanpoleOnly = true
	default:
		s.BeanpoleOnly = true
		s.steps = append(s.steps, step{line: number, action: word, text: rest})
	}
	return err
}

// add joins a client's sends into one write, and the lines of a document.
func (s *Script) add(next step) (err error) {
	switch next.action {
	case ">", "<":
		next.text, err = wireBytes(next.text)
	case "|":
		next.text += "\n"
	}
	next.text = repetition.ReplaceAllStringFunc(next.text, func(match string) string {
		m := repetition.FindStringSubmatch(match)
		n, _ := strconv.Atoi(m[2])
		return strings.Repeat(m[1], n)
	})
	if n := len(s.steps) - 1; n >= 0 && (next.action == ">" || next.action == "|") {
		if last := &s.steps[n]; last.client == next.client && last.action == next.action {
			last.text += next.text
			return err
		}
	}
	s.steps = append(s.steps, next)
	return err
}

func wireBytes(text string) (string, error) {
	if strings.HasPrefix(text, `"`) {
		return strconv.Unquote(text)
	}
	return text + "\r\n", nil
}

// documentPattern matches a whole YAML body, where * stands for any value and
// a line of three dots for any lines.
func documentPattern(lines string) *regexp.Regexp {
	wildcards := strings.NewReplacer(`\.\.\.`+"\n", `(?:.*\n)*`, `\*`, `.+`)
	return regexp.MustCompile(`^---\n` + wildcards.Replace(regexp.QuoteMeta(lines)) + `$`)
}
