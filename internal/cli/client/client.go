// Package client speaks the commands that beanpole adds to the protocol.
// The library go-beanstalk speaks the standard ones, and the two may take turns on
// one connection.
package client

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"beanpole/protocol"
)

// A Refusal is a reply other than the one hoped for.
type Refusal protocol.Reply //nolint:errname // named as the replies are

// The refusals that callers tell apart.
const (
	ErrNotFound = Refusal(protocol.NotFound)
	ErrInternal = Refusal(protocol.InternalError)
	// ErrUnsupported is how beanstalkd answers beanpole's own commands.
	ErrUnsupported = Refusal(protocol.UnknownCommand)
)

func (r Refusal) Error() string {
	switch r {
	case ErrNotFound:
		return "not found"
	case ErrUnsupported:
		return "this needs a beanpole server, and that one lacks the command: it is beanstalkd, or an older beanpole"
	case Refusal(protocol.TimedOut): // only a search gets it, since this package does not reserve
		return "the server ended the search for an upgrade; try again"
	default:
		return fmt.Sprintf("the server answered %.60q", string(r))
	}
}

// A levelError is ErrUnsupported from a cluster, which says what to upgrade.
type levelError string

func (e levelError) Error() string { return fmt.Sprintf("the server answered %.300q", string(e)) }
func (e levelError) Unwrap() error { return ErrUnsupported }

// ErrArgument is wrapped by the error for an argument that was not sent, since
// it is no single word of the protocol.
var ErrArgument = errors.New("not allowed")

// CheckTube returns an error that explains what is wrong with a name, if anything.
func CheckTube(name string) error {
	if protocol.ValidTube([]byte(name)) {
		return nil
	}
	return fmt.Errorf("the name %.220q is %w: a tube has 1 to %d letters, digits or characters of -+/;.$_() and does not start with -",
		name, ErrArgument, protocol.MaxTubeName)
}

// A Conn is not safe for concurrent use.
type Conn struct {
	w io.Writer
	r *bufio.Reader
}

// New returns a client on a connection, which stays the caller's to close.
func New(conn io.ReadWriter) *Conn { return &Conn{conn, bufio.NewReaderSize(conn, 32<<10)} }

// do sends a command without its empty arguments, and returns what follows the
// wanted word in the reply.
func (c *Conn) do(want protocol.Reply, verb protocol.Verb, args ...string) (string, error) {
	line, err := commandLine(verb, args)
	if err != nil {
		return "", err
	}
	return c.send(want, verb, line)
}

func commandLine(verb protocol.Verb, args []string) (string, error) {
	words := []string{verb.String()}
	for _, arg := range args {
		if arg == "" {
			continue
		}
		// Every valid state, number or cursor is also a valid tube name, so one check
		// serves for all arguments.
		if err := CheckTube(arg); err != nil {
			return "", err
		}
		words = append(words, arg)
	}
	return strings.Join(words, " "), nil
}

func (c *Conn) send(want protocol.Reply, verb protocol.Verb, line string) (string, error) {
	if _, err := io.WriteString(c.w, line+protocol.CRLF); err != nil {
		return "", err
	}
	return c.reply(want, verb)
}

func (c *Conn) reply(want protocol.Reply, verb protocol.Verb) (string, error) {
	reply, err := c.r.ReadSlice('\n')
	if err != nil {
		return "", fmt.Errorf("no reply to %s: %w", verb, err)
	}
	word, rest, _ := strings.Cut(strings.TrimSuffix(string(reply), protocol.CRLF), " ")
	if word == string(protocol.UnknownCommand) && rest != "" {
		return "", levelError(rest)
	}
	if word != string(want) {
		return "", Refusal(word)
	}
	return rest, nil
}

func (c *Conn) count(want protocol.Reply, verb protocol.Verb, args ...string) (int, error) {
	rest, err := c.do(want, verb, args...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(rest)
}
