package server

import (
	"encoding/json"
	"errors"
	"net/netip"

	"beanpole/internal/config/access"
	"beanpole/internal/config/rules"
	"beanpole/internal/engine"
)

// rulesImage has the rules in force that the engine's snapshot lacks. The names of
// their fields are a format.
func (s *Server) rulesImage() []byte {
	text, _ := json.Marshal(rules.Set{Schedules: s.rules.Schedules, Access: s.rules.Access}) // these types cannot fail
	return text
}

// keptRules returns the schedules and access rules that were in force before a handover.
// Of one that does not have them, it returns as much as is certain.
func keptRules(image *serverImage, restored *engine.Restored, report func(error)) rules.Set {
	var handed rules.Set
	if json.Unmarshal(image.Rules, &handed) == nil {
		return handed
	}
	report(errors.New("the old program has not handed over its schedules, so none runs until a reload succeeds"))
	known := provenAccess(image.Conns, restored)
	if len(known) > 0 {
		report(errors.New("the old program has not handed over its access rules, so until a reload succeeds, as by SIGHUP, " +
			"a new client has only the rights of those that were connected from its address"))
	}
	return rules.Set{Access: known}
}

// provenAccess returns rules that allow no more than those that gave some connections their
// permits. The connections are plain, so their permits follow from their addresses alone.
func provenAccess(conns []connImage, restored *engine.Restored) []access.Rule {
	// No client meets both conditions, but with one rule, all that is not granted is denied.
	proven := []access.Rule{{Unix: true, Network: netip.PrefixFrom(netip.IPv4Unspecified(), 32)}}
	seen := map[netip.Addr]bool{}
	for i := range conns {
		session, address := restored.Session(conns[i].Client), conns[i].Peer.Address.Addr()
		if session == nil || seen[address] {
			continue
		}
		if session.Permit() == nil { // there were no rules
			return nil
		}
		seen[address] = true
		for _, grant := range session.Permit().Grants {
			proven = append(proven, access.Rule{Unix: !address.IsValid(), Network: netip.PrefixFrom(address, address.BitLen()), Grant: grant})
		}
	}
	return proven
}
