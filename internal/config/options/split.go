package options

import (
	"os"
	"regexp"
	"strings"

	"github.com/spf13/pflag"
)

// SplitArguments takes apart arguments such as "-b /volume" and "-V -p 11300", which
// compose files and unit files pass as one. It changes no argument that is the value
// of the flag before it, has the form --flag=value, or follows --.
func SplitArguments(f *pflag.FlagSet, args []string) (split []string) {
	awaits := false // the last argument is a flag that lacks its value
	for i, arg := range args {
		parts := []string{arg}
		if !awaits {
			if arg == "--" {
				return append(split, args[i:]...)
			}
			parts = splitArgument(f, arg)
		}
		for _, part := range parts {
			_, needsValue := lookUp(f, part)
			split, awaits = append(split, part), needsValue && !awaits
		}
	}
	return split
}

// A word also ends at a no-break space, which text from a web page may have.
var word = regexp.MustCompile(`[^\s\pZ]+`)

// splitArgument cuts before each flag, and between a flag and its value. A value
// keeps its own spaces.
func splitArgument(f *pflag.FlagSet, arg string) (args []string) {
	words := word.FindAllStringIndex(arg, -1)
	if len(words) == 0 || usedAsWritten(arg) {
		return []string{arg}
	}
	first := arg[words[0][0]:words[0][1]]
	if isFlag, _ := lookUp(f, first); !isFlag || strings.Contains(first, "=") {
		return []string{arg}
	}
	start, awaits := 0, false
	for _, at := range words {
		isFlag, needsValue := lookUp(f, arg[at[0]:at[1]])
		if isFlag || awaits {
			start, args = at[0], append(args, "")
		}
		args[len(args)-1] = unquote(arg[start:at[1]])
		awaits = needsValue && !awaits
	}
	return args
}

// usedAsWritten reports whether a directory has the very name that follows -b, spaces
// and all. The jobs in such a directory must not be lost.
func usedAsWritten(arg string) bool {
	dir, isDir := strings.CutPrefix(arg, "-b")
	if !isDir {
		return false
	}
	files, _ := os.ReadDir(dir) // without the directory, there are none
	return len(files) > 0
}

func unquote(text string) string {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		return text[1:last]
	}
	return text
}

// lookUp reports whether an argument starts with a known flag, and whether the next
// argument is that flag's value.
func lookUp(f *pflag.FlagSet, arg string) (isFlag, needsValue bool) {
	if long, isLong := strings.CutPrefix(arg, "--"); isLong {
		name, _, hasValue := strings.Cut(long, "=")
		flag := f.Lookup(name)
		return flag != nil, flag != nil && flag.NoOptDefVal == "" && !hasValue
	}
	letters, isShort := strings.CutPrefix(arg, "-")
	for i := 0; isShort && i < len(letters); i++ {
		flag := f.ShorthandLookup(letters[i : i+1])
		if flag == nil {
			break
		}
		if isFlag = true; flag.NoOptDefVal == "" {
			return true, i == len(letters)-1
		}
	}
	return isFlag, false
}
