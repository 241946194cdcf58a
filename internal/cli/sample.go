package cli

import (
	"io"
	"os"
	"strings"

	"beanpole/internal/config"
	"beanpole/internal/payload"
	"beanpole/tube"
)

func readSample(path string, stdin io.Reader) ([]byte, error) {
	if path == "-" {
		return io.ReadAll(stdin)
	}
	return os.ReadFile(path)
}

// describeSample shows what each policy makes of a body.
func describeSample(set config.File, body []byte) string {
	var text strings.Builder
	for i, policy := range set.Policies {
		unique, grouped := policy.Unique || policy.UniqueBy != "", len(policy.GroupBy) > 0
		if unique || grouped {
			writeHeading(&text, &policy, set.Origins[i])
		}
		if unique {
			describeDuplicates(&text, &policy, body)
		}
		if grouped {
			describeGroup(&text, policy.GroupBy, body)
		}
	}
	if text.Len() == 0 {
		text.WriteString("No policy is unique or has groups.\n")
	}
	describeDependents(&text, set.Policies, body)
	return text.String()
}

func describePaths(text io.Writer, setting string, paths []string, body []byte) {
	for _, path := range paths {
		if value, err := payload.Try(body, path); err != nil {
			writeSetting(text, setting, "%q finds nothing: %v", path, err)
		} else {
			writeSetting(text, setting, "%q finds %s", path, value)
		}
		if payload.MayBeOmitted(body, path) {
			writeSetting(text, "note", "Laravel leaves a property out if it equals its default; declare it without one")
		}
	}
}

func describeDuplicates(text io.Writer, policy *tube.Policy, body []byte) {
	var paths []string
	if policy.UniqueBy != "" {
		paths = append([]string{policy.UniqueBy}, policy.UniqueByAlso...)
	}
	describePaths(text, "unique_by", paths, body)
	id := payload.Identify(body, paths, payload.Level)
	var duplicates string
	switch id.Basis {
	case payload.NoKey:
		duplicates = "none, since this body has no key"
	case payload.MustRun:
		duplicates = "none, since this Laravel job is in a batch or a chain, or is debounced, locked or encrypted"
	case payload.Values:
		key, _ := payload.AppendKey(nil, body, paths)
		writeSetting(text, "key", "%s", payload.Readable(key))
		duplicates = "jobs of the same class with this key"
	case payload.WholeJob:
		duplicates = "jobs that are equal as a whole"
	}
	if id.Comparable() && id.ByDelay {
		duplicates += ", and with the same delay and retryUntil"
	}
	writeSetting(text, "duplicates", "%s", duplicates)
	if id.Comparable() {
		writeSetting(text, "fingerprint", "%x", id.Hash[:8])
	}
}

func describeGroup(text io.Writer, paths []string, body []byte) {
	describePaths(text, "group_by", paths, body)
	name := string(payload.AppendGroup(nil, body, paths, payload.Level))
	if name == payload.NoGroup {
		name += " (that of all jobs without a key)"
	}
	writeSetting(text, "group", "%s", name)
}
