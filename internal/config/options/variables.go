package options

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// hasVariable is the annotation of a flag that a variable can stand in for.
const hasVariable = "beanpole_variable"

// opposites are the flags that overrule a flag's variable, beside that flag itself.
var opposites = map[string][]string{
	"binlog-dir":     {"in-memory"},
	"in-memory":      {"binlog-dir"},
	"fsync-interval": {"no-fsync"},
	"no-fsync":       {"fsync-interval"},
	"peer-plain":     {"peer-cert"},
	"peer-cert":      {"peer-plain"},
	"peer-key":       {"peer-plain"},
	"peer-ca":        {"peer-plain"},
}

func variableOf(flag string) string {
	return "BEANPOLE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// Variable returns a variable's value, without the quotes and white space that an env file
// may leave round it.
func Variable(name string) string {
	return strings.TrimSpace(unquote(strings.TrimSpace(os.Getenv(name))))
}

func giveVariable(flag *pflag.Flag) { flag.Annotations = map[string][]string{hasVariable: nil} }

// flagNames is a set of flags, by their long names.
type flagNames map[string]bool

// givenFlags returns the flags that have been set. An empty value counts as none.
func givenFlags(f *pflag.FlagSet) flagNames {
	given := flagNames{}
	f.Visit(func(flag *pflag.Flag) { given[flag.Name] = isSwitch(flag) || flag.Value.String() != "" })
	return given
}

func isSwitch(flag *pflag.Flag) bool { return flag.NoOptDefVal != "" }

// ReadVariables sets from its variable each of this package's flags that the command
// line has left open. It goes in the order of the help, so that of two opposites the
// switch comes last, and wins.
func ReadVariables(f *pflag.FlagSet) (err error) {
	given := givenFlags(f)
	f.VisitAll(func(flag *pflag.Flag) {
		_, has := flag.Annotations[hasVariable]
		if !has || err != nil || given[flag.Name] || slices.ContainsFunc(opposites[flag.Name], func(name string) bool { return given[name] }) {
			return
		}
		name := variableOf(flag.Name)
		text := Variable(name)
		if err = setFromVariable(flag, text); err != nil {
			err = fmt.Errorf("%s is %q: %w", name, text, err)
		}
	})
	return err
}

func setFromVariable(flag *pflag.Flag, text string) error {
	// Kubernetes and Docker's links set BEANPOLE_PORT to the URL of a service named beanpole.
	if text == "" || flag.Name == "port" && strings.HasPrefix(text, "tcp://") {
		return nil
	}
	if err := checkUnread(text); err != nil {
		return err
	}
	if isSwitch(flag) {
		switch strings.ToLower(text) {
		case "0", "false", "no", "off":
			return nil
		case "1", "true", "yes", "on":
			text = flag.NoOptDefVal
		default:
			if flag.Value.Type() != "count" {
				return errors.New("want true or false")
			}
		}
	}
	flag.Changed = true
	return flag.Value.Set(text)
}

// checkUnread refuses what a shell would have read, and an env file passes on as it is. As
// part of a path, it would put the jobs in a new directory.
func checkUnread(text string) error {
	switch {
	case strings.Contains(text, " #"), strings.Contains(text, "\t#"):
		return errors.New("a comment needs a line of its own")
	case strings.Trim(text, `"'`) != text:
		return errors.New("a quote has no partner")
	case text == "~", strings.HasPrefix(text, "~/"):
		return errors.New("only a shell expands ~, so write the whole path")
	}
	return nil
}

// withVariables adds to an error the variables that count, since its text names only flags.
func withVariables(err error, f *pflag.FlagSet, onCommandLine flagNames) error {
	var names []string
	f.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !onCommandLine[flag.Name] && Variable(variableOf(flag.Name)) != "" {
			names = append(names, variableOf(flag.Name))
		}
	})
	if names == nil {
		return err
	}
	return fmt.Errorf("%w (the environment sets %s)", err, strings.Join(names, ", "))
}
