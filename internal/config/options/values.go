package options

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/pflag"
)

// A value is a flag that a function checks and stores.
type value struct {
	text string
	set  func(string) error
}

func (v *value) String() string { return v.text }
func (v *value) Type() string   { return "value" }

func (v *value) Set(text string) error {
	v.text = text
	return v.set(text)
}

// number is decimal only: pflag's own integers would read 010 as eight.
func number(initial, least, most int64, set func(int64)) *value {
	return &value{strconv.FormatInt(initial, 10), func(text string) error {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || n < least || n > most {
			return fmt.Errorf("want a whole number from %d to %d", least, most)
		}
		set(n)
		return nil
	}}
}

// toggle adds a flag without an argument.
func toggle(f *pflag.FlagSet, name, short, usage string, set func()) *pflag.Flag {
	f.BoolFuncP(name, short, usage, func(text string) error {
		if text != "true" {
			return errors.New("takes no value")
		}
		set()
		return nil
	})
	return f.Lookup(name)
}
