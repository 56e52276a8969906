package history

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"
)

const (
	never = Time(math.MaxInt64)
	// searchTime bounds the search for one order. A history that needs longer counts as a violation.
	searchTime = 30 * time.Second
)

func operation(input any, begin, end Time) porcupine.Operation {
	return porcupine.Operation{Input: input, Call: int64(begin), Return: int64(end)}
}

// holding is the state of one key. The zero value is a free key.
type holding struct {
	server string
	match  int
}

var keyModel = porcupine.Model{
	Init: func() any { return holding{} },
	Step: func(state, input, _ any) (bool, any) {
		held, free := state.(holding), holding{}
		if kill, ok := input.(Kill); ok {
			if held.server == kill.Server {
				return true, free
			}
			return true, held
		}
		switch call := input.(Call); {
		case call.Release:
			return true, free
		case call.Outcome == NoSlot:
			return held == free, held
		case call.Outcome == KeyInUse:
			return held != free && held.match != call.Match, held
		default:
			given := holding{call.Server, call.Match}
			return held == free || held == given, given
		}
	},
}

// keys checks that each key behaves as one register: it keeps its server until it is released, or the rig kills that game.
func (h *History) keys() (found []Violation) {
	kills := groupBy(h.Kills, func(k Kill) string { return k.Server })
	for key, calls := range groupBy(h.Calls, func(c Call) string { return c.Key }) {
		var operations []porcupine.Operation
		given := map[string]bool{}
		for _, call := range calls {
			// An allocation that nobody heard of makes no answer possible that a free key does not.
			if call.Outcome != Unknown {
				operations = append(operations, operation(call, call.Begin, call.End))
			} else if call.Release {
				operations = append(operations, operation(call, call.Begin, never))
			}
			given[call.Server] = true
		}
		for server := range given {
			for _, kill := range kills[server] {
				operations = append(operations, operation(kill, kill.At, never))
			}
		}
		if result := porcupine.CheckOperationsTimeout(keyModel, operations, searchTime); result != porcupine.Ok {
			found = append(found, violation(KeyMoved, "no order explains the calls of %s (%s):%s", key, result, describe(calls)))
		}
	}
	return found
}

func describe(calls []Call) string {
	var text strings.Builder
	for _, c := range calls {
		verb := "allocate"
		if c.Release {
			verb = "release"
		}
		fmt.Fprintf(&text, "\n\t%s to %s: %s for match %d: %s %s", c.Begin, c.End, verb, c.Match, c.Outcome, c.Server)
	}
	return text.String()
}

// slots checks that no server has more given out than it has. A match certainly holds its slots
// from the first answer that names the server until its first attempt to release them.
func (h *History) slots() (found []Violation) {
	type step struct {
		at              Time
		slots, capacity int
	}
	steps := map[string][]step{}
	for _, calls := range groupBy(h.Calls, func(c Call) int { return c.Match }) {
		until := never
		for _, call := range calls {
			if call.Release {
				until = min(until, call.Begin)
			}
		}
		given := slices.DeleteFunc(calls, func(c Call) bool { return c.Release || c.Outcome != Done })
		for server, calls := range groupBy(given, func(c Call) string { return c.Server }) {
			first := slices.MinFunc(calls, func(a, b Call) int { return cmp.Compare(a.End, b.End) })
			steps[server] = append(steps[server], step{first.End, first.Slots, first.Capacity}, step{until, -first.Slots, first.Capacity})
		}
	}
	for server, steps := range steps {
		slices.SortFunc(steps, func(a, b step) int { return cmp.Or(cmp.Compare(a.at, b.at), a.slots-b.slots) })
		used := 0
		for _, s := range steps {
			if used += s.slots; s.slots > 0 && used > s.capacity {
				found = append(found, violation(SlotTwice, "at %s, matches held %d slots of %s, which has %d", s.at, used, server, s.capacity))
			}
		}
	}
	return found
}
