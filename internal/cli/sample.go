package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"beanpole/internal/payload"
	"beanpole/internal/rules"
)

func readSample(path string, stdin io.Reader) ([]byte, error) {
	if path == "-" {
		return io.ReadAll(stdin)
	}
	return os.ReadFile(path)
}

func describeSample(set rules.Set, body []byte) string {
	var text strings.Builder
	text.WriteString(describeKeys(set, body))
	describeDependents(&text, set.Policies, body)
	return text.String()
}

// describeKeys shows what the paths of each policy find in a body.
func describeKeys(set rules.Set, body []byte) string {
	var text strings.Builder
	for _, policy := range set.Policies {
		if policy.UniqueBy != "" || len(policy.GroupBy) > 0 {
			fmt.Fprintf(&text, "tube %s\n", policy.Match)
		}
		if policy.UniqueBy != "" {
			describeUniqueBy(&text, append([]string{policy.UniqueBy}, policy.UniqueByAlso...), body)
		}
		if len(policy.GroupBy) > 0 {
			describeGroupBy(&text, policy.GroupBy, body)
		}
	}
	if text.Len() == 0 {
		return "No policy has a path to try.\n"
	}
	return text.String()
}

func describePaths(text io.Writer, setting string, paths []string, body []byte) {
	for _, path := range paths {
		if value, err := payload.Try(body, path); err != nil {
			writeSetting(text, setting, "%q finds nothing: %v", path, err)
		} else {
			writeSetting(text, setting, "%q finds %s", path, value)
		}
	}
}

func describeUniqueBy(text io.Writer, paths []string, body []byte) {
	describePaths(text, "unique_by", paths, body)
	if key, found := payload.AppendKey(nil, body, paths, payload.IntoPHP); found {
		writeSetting(text, "key", "%s", payload.Readable(key))
	} else {
		writeSetting(text, "no key", "this body has none")
	}
}

func describeGroupBy(text io.Writer, paths []string, body []byte) {
	describePaths(text, "group_by", paths, body)
	if key, found := payload.AppendKey(nil, body, paths, payload.IntoPHP); found {
		writeSetting(text, "group", "%s", payload.GroupName(key))
	} else {
		writeSetting(text, "group", "- (that of all jobs without a key)")
	}
}
