package payload

import "errors"

// MayBeOmitted reports whether a path finds nothing in a Laravel job because an object lacks
// a property. SerializesModels leaves out each one that equals its default, so the path may
// well be right, and find a value in other jobs of the class.
func MayBeOmitted(body []byte, path string) (omitted bool) {
	if job, ok := readLaravel(body); !ok || !job.isObject() {
		return false
	}
	var f finder
	for one := range alternatives(path) {
		_, stop, err := f.find(body, one)
		if err == nil {
			return false
		}
		if errors.Is(err, errNoMember) && stop.object == nil {
			holder := f.document.nodes[stop.node]
			omitted = omitted || holder.kind == phpObject && string(holder.text) != modelClass
		}
	}
	return omitted
}
