package tube

import "strings"

const failed = "failed"

// KeepsFailures reports whether a tube is named as those are in which applications keep the
// jobs that they have given up. Nothing else tells of them.
func KeepsFailures(name string) bool {
	return strings.HasPrefix(name, failed) || strings.HasSuffix(name, failed)
}

// FailuresWithin narrows a pattern at either end to the tubes that keep failures. It returns
// nothing if the pattern matches no such tube, or only such tubes.
func FailuresWithin(pattern string) (narrower []string) {
	first, last := strings.Index(pattern, "*"), strings.LastIndex(pattern, "*")
	if first < 0 || KeepsFailures(pattern) {
		return nil
	}
	if strings.HasPrefix(failed, pattern[:first]) {
		narrower = append(narrower, failed+pattern[first:])
	}
	if strings.HasSuffix(failed, pattern[last+1:]) {
		narrower = append(narrower, pattern[:last+1]+failed)
	}
	return narrower
}
