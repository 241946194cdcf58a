// Package access decides what a client may do to which tubes.
package access

import (
	"net/netip"
	"slices"
	"strings"

	"beanpole/tube"
)

// Rights is a set of rights. No right implies another.
type Rights uint8

// The rights. A cluster's log stores their numbers, so a new one goes last.
const (
	Produce Rights = 1 << iota
	Consume
	Administer
	// Observe never decides whether a command changes anything.
	Observe

	Any = Produce | Consume | Administer | Observe
)

var names = [...]string{"produce", "consume", "administer", "observe"}

// Named returns the right with a name, or zero.
func Named(name string) Rights {
	if i := slices.Index(names[:], name); i >= 0 {
		return 1 << i
	}
	return 0
}

// String joins the names of the rights with "or".
func (r Rights) String() string {
	var members []string
	for i, name := range names {
		if r&(1<<i) != 0 {
			members = append(members, name)
		}
	}
	return strings.Join(members, " or ")
}

// A Grant is rights to the tubes that match a pattern.
type Grant struct {
	Match  string
	Rights Rights
}

// A Rule gives a grant to the peers that meet all its conditions.
type Rule struct {
	Network     netip.Prefix // zero for no condition
	Unix        bool
	Certificate string // a name; empty for no condition
	Grant
}

func (r *Rule) covers(p Peer) bool {
	return (!r.Network.IsValid() || r.Network.Contains(p.Address.Addr().WithZone(""))) &&
		(!r.Unix || !p.Address.IsValid()) &&
		(r.Certificate == "" || slices.Contains(p.Names, r.Certificate))
}

// A Permit is all that one client may do. A nil Permit allows everything.
type Permit struct {
	Grants []Grant
}

// For returns a peer's permit. If there are any rules, whatever they do not grant
// is denied.
func For(rules []Rule, p Peer) *Permit {
	if len(rules) == 0 || p.Inside {
		return nil
	}
	permit := &Permit{}
	for i := range rules {
		if rules[i].covers(p) {
			permit.Grants = append(permit.Grants, rules[i].Grant)
		}
	}
	return permit
}

// Allows reports whether the client has one of the rights to a tube.
func (p *Permit) Allows(rights Rights, name string) bool {
	return p.has(rights, func(pattern string) bool { return tube.Matches(pattern, name) })
}

// AllowsEverywhere reports whether it has one of the rights to all tubes.
func (p *Permit) AllowsEverywhere(rights Rights) bool {
	return p.has(rights, func(pattern string) bool { return strings.Trim(pattern, "*") == "" })
}

// AllowsAnything reports whether it has any right to any tube.
func (p *Permit) AllowsAnything() bool { return p == nil || len(p.Grants) > 0 }

// AllowsSomewhere reports whether it has one of the rights to any tube.
func (p *Permit) AllowsSomewhere(rights Rights) bool {
	return p.has(rights, func(string) bool { return true })
}

// Scope returns the tubes to which it has one of the rights.
func (p *Permit) Scope(rights Rights) tube.Scope {
	if p.AllowsEverywhere(rights) {
		return tube.Scope{}
	}
	scope := tube.Scope{Limited: true}
	for _, g := range p.Grants {
		if g.Rights&rights != 0 {
			scope.Patterns = append(scope.Patterns, g.Match)
		}
	}
	return scope
}

func (p *Permit) has(rights Rights, fits func(pattern string) bool) bool {
	return p == nil || slices.ContainsFunc(p.Grants, func(g Grant) bool { return g.Rights&rights != 0 && fits(g.Match) })
}
