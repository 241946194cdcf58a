package tokens

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// The limits of a file. Every request is compared with every token.
const (
	maxBytes  = 1 << 20
	maxTokens = 1000
	maxName   = 64
	minSecret = 16
)

var (
	// Basic authentication allows no colon in a name. A count in the pattern would
	// make it take megabytes.
	validName = regexp.MustCompile(`^[\pL\pM\pN._@+-]+$`)
	// These are the characters of a bearer token, as in RFC 6750.
	validSecret = regexp.MustCompile(`^[A-Za-z0-9._~+/=-]+$`)
)

// read returns errors that quote nothing of the file, where any word may be a secret.
func (s *Store) read() (entries []Entry, err error) {
	text, err := readText(s.path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the tokens for HTTP: %w", err)
	}
	for i, line := range strings.Split(text, "\n") {
		words := strings.Fields(line)
		if comment := slices.IndexFunc(words, func(word string) bool { return word[0] == '#' }); comment >= 0 {
			words = words[:comment]
		}
		if len(words) == 0 {
			continue
		}
		one, err := parseEntry(words)
		if err == nil {
			err = s.checkNew(one, entries)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", s.path, i+1, err)
		}
		entries = append(entries, one)
	}
	return entries, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	switch data, err := io.ReadAll(io.LimitReader(file, maxBytes+1)); {
	case err != nil:
		return "", err
	case len(data) > maxBytes:
		return "", fmt.Errorf("%s is over the limit of %d bytes", path, maxBytes)
	case !utf8.Valid(data) || slices.Contains(data, 0):
		return "", fmt.Errorf("%s must be saved as UTF-8", path)
	default:
		return lineEnds.Replace(strings.TrimPrefix(string(data), "\uFEFF")), nil
	}
}

func parseEntry(words []string) (one Entry, err error) {
	if len(words) != 3 {
		return one, fmt.Errorf("want three words, not %d: a name, read-only or read-write, and a secret", len(words))
	}
	switch name, mode, secret := words[0], strings.ToLower(words[1]), words[2]; {
	case !validName.MatchString(name) || utf8.RuneCountInString(name) > maxName:
		return one, errors.New("the name must be at most 64 letters, digits and ._@+-")
	case mode != "read-only" && mode != "read-write":
		return one, errors.New("the second word must be read-only or read-write")
	case !validSecret.MatchString(secret):
		return one, errors.New("the secret may only have the letters A to Z, digits and ._~+/=- and takes no quotes")
	case len(secret) < minSecret:
		return one, fmt.Errorf("the secret must have at least %d characters; openssl rand -hex 24 makes one", minSecret)
	case name == secret:
		return one, errors.New("the secret must differ from the name, which is logged")
	default:
		return Entry{Token{name, mode == "read-only"}, sha256.Sum256([]byte(secret))}, nil
	}
}

func (s *Store) checkNew(one Entry, earlier []Entry) error {
	switch {
	case len(earlier) == maxTokens:
		return fmt.Errorf("a file may have at most %d tokens", maxTokens)
	case one.Hash == s.taken:
		return errors.New("the secret is also the password")
	case slices.ContainsFunc(earlier, func(other Entry) bool { return other.Hash == one.Hash }):
		return errors.New("an earlier line has the same secret")
	}
	return nil
}
