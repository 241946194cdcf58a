package protocol

import "slices"

// importedStates are numbered by their places, which the state of a parser stores.
var importedStates = []string{"", "ready", "delayed", "buried"}

// imported is what an import-job has beyond the arguments of a put. It is zero for a put.
type imported struct {
	State    uint8
	Reserves uint32
}

func (v Verb) hasBody() bool { return v == Put || v == ImportJob }

func importedBy(c *Command) imported {
	return imported{uint8(slices.Index(importedStates, c.State)), c.Reserves}
}

func (i imported) addTo(c *Command) {
	if i.State != 0 {
		c.Verb, c.State, c.Reserves = ImportJob, importedStates[i.State], i.Reserves
	}
}

// AwaitedVerb returns the verb of the command whose body is Awaited.
func (p *Parser) AwaitedVerb() Verb {
	if p.imported.State != 0 {
		return ImportJob
	}
	return Put
}
