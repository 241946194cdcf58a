package web

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"beanpole/internal/cli/client"
	"beanpole/internal/config/units"
	"beanpole/internal/payload/filter"
	"beanpole/protocol"
)

const (
	maxPage   = 1000
	maxOffset = 1_000_000
)

// plainKeys are the conditions whose names are ordinary parameters here.
var plainKeys = []filter.Key{filter.Tube, filter.State, filter.Remember}

// params are a call's arguments. A name means the same in every call.
type params struct {
	id, after, holder                  uint64
	tube, to, name, state, cursor      string
	filter, sort, order, on, all, node string
	limit, offset                      int
	seconds, priority, delay, ttr      uint32
	conditions                         filter.Filter
	dryRun, force, remember, position  string
}

// parse is strict, since a mistyped state that was ignored would make a flush
// delete the jobs in all states.
func (p *params) parse(r *http.Request, accepted []string) error {
	*p = params{order: "asc", limit: 100, priority: 1024, ttr: 60, seconds: protocol.EndlessPause}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return fail(http.StatusBadRequest, "%v: percent-encode the values", err)
	}
	if id := r.PathValue("id"); id != "" {
		if err := setNumber(&p.id, id, 1, math.MaxUint64); err != nil {
			return fail(http.StatusBadRequest, "the job's id: %v", err)
		}
	}
	for _, name := range accepted {
		name, required := strings.CutSuffix(name, "!")
		switch values := query[name]; {
		case len(values) > 1 && name != filter.Where.String():
			return fail(http.StatusBadRequest, "%s: given more than once", name)
		case len(values) > 0:
			for _, value := range values {
				if err := p.set(name, value); err != nil {
					return fail(http.StatusBadRequest, "%s: %v", name, err)
				}
			}
		case required:
			return fail(http.StatusBadRequest, "%s: missing from the query string", name)
		}
		delete(query, name)
	}
	if len(query) > 0 {
		return fail(http.StatusBadRequest, "this call has no parameter %.60q", slices.Sorted(maps.Keys(query))[0])
	}
	return nil
}

func (p *params) set(name, text string) error {
	if key, ok := filter.Named(strings.ReplaceAll(name, "_", "-")); ok && !slices.Contains(plainKeys, key) {
		return p.conditions.Set(key, text)
	}
	switch name {
	case "tube":
		p.tube = text
		return client.CheckTube(text)
	case "to":
		p.to = text
		return client.CheckTube(text)
	case "name":
		p.name = text
		return client.CheckGroup(text)
	case "state":
		return setWord(&p.state, text, "ready", "reserved", "delayed", "buried", client.Finished)
	case "cursor":
		p.cursor = text // only the server can judge it
	case "holder":
		return setNumber(&p.holder, text, 1, math.MaxUint64)
	case "node":
		p.node = text
	case "filter":
		p.filter = text
	case "sort":
		p.sort = text // each list has its own orders
	case "order":
		return setWord(&p.order, text, "asc", "desc")
	case "on":
		return setWord(&p.on, text, "true", "false")
	case "all":
		return setWord(&p.all, text, "true", "false")
	case "force":
		return setWord(&p.force, text, "true", "false")
	case "dry_run":
		return setWord(&p.dryRun, text, "true", "false")
	case "remember":
		return setWord(&p.remember, text, "true", "false")
	case "position":
		return setWord(&p.position, text, "true", "false")
	case "after":
		return setNumber(&p.after, text, 0, math.MaxUint64)
	case "limit":
		return setNumber(&p.limit, text, 1, maxPage)
	case "offset":
		return setNumber(&p.offset, text, 0, maxOffset)
	case "seconds":
		return setSeconds(&p.seconds, text, 0)
	case "priority":
		return setNumber(&p.priority, text, 0, math.MaxUint32)
	case "delay":
		return setSeconds(&p.delay, text, 0)
	case "ttr":
		return setSeconds(&p.ttr, text, 1)
	}
	return nil
}

func setWord(to *string, text string, words ...string) error {
	if *to = text; !slices.Contains(words, text) {
		return fmt.Errorf("want one of %s", strings.Join(words, ", "))
	}
	return nil
}

// An order compares two items of a list.
type order[T any] func(a, b *T) int

func by[T any, K cmp.Ordered](key func(*T) K) order[T] {
	return func(a, b *T) int { return cmp.Compare(key(a), key(b)) }
}

// chosenOrder returns the order that sort and order name.
func chosenOrder[T any](p *params, orders map[string]order[T], usual string) (order[T], error) {
	if err := setWord(&p.sort, cmp.Or(p.sort, usual), slices.Sorted(maps.Keys(orders))...); err != nil {
		return nil, fail(http.StatusBadRequest, "sort: %v", err)
	}
	ascending := orders[p.sort]
	if p.order == "desc" {
		return func(a, b *T) int { return ascending(b, a) }, nil
	}
	return ascending, nil
}

func setSeconds(to *uint32, text string, least uint32) (err error) {
	if *to, err = units.ParseSeconds(text); err != nil || *to < least {
		return fmt.Errorf("want a whole number from %d to %d, or so many seconds as a time such as 2d12h", least, uint32(math.MaxUint32))
	}
	return nil
}

func setNumber[T int | uint32 | uint64](to *T, text string, least, most uint64) error {
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil || n < least || n > most {
		return fmt.Errorf("want a whole number from %d to %d", least, most)
	}
	*to = T(n)
	return nil
}
