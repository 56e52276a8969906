package history

import (
	"slices"
	"testing"
	"time"
)

func allocate(key string, match int, begin, end Time, outcome Outcome, server string) Call {
	return Call{Key: key, Match: match, Slots: 1, Capacity: 1, Begin: begin, End: end, Outcome: outcome, Server: server}
}

func release(begin, end Time, outcome Outcome) Call {
	return Call{Release: true, Key: "k", Match: 1, Begin: begin, End: end, Outcome: outcome}
}

// usage is ten minutes of samples of one start, with that many more goroutines in each.
func usage(growth float64) (samples []Usage) {
	for i := range 60 {
		samples = append(samples, Usage{At: Time(i) * 10 * time.Second, Goroutines: 500 + float64(i%7*10) + growth*float64(i)})
	}
	return samples
}

func TestCheckFindsEachViolationAndExcusesNothingElse(t *testing.T) {
	const s = time.Second
	first := allocate("k", 1, 1, 2, Done, "a")
	dropped := Session{Server: "a", Process: 7, Begin: 1, End: 5, Failure: "EOF"}
	refused := Session{Server: "a", Begin: 8, End: 9, Failure: "refused"}
	wishes := []Wish{{"q", 1, 5, 0}, {"q", 2, 3, 10 * s}, {"q", 3, 9, 90 * s}}
	ending := func(games int, servers ...Server) History {
		return History{Ending: Ending{Games: games, Squads: []Squad{{Name: "q", Replicas: 1, Image: "v2", Servers: servers}}}}
	}
	good := Server{Name: "a", InService: true, Image: "v2"}

	for name, test := range map[string]struct {
		history History
		want    string
	}{
		"a dropped player":                       {History{Sessions: []Session{dropped}}, Dropped},
		"a player whose game was killed":         {History{Sessions: []Session{dropped}, Kills: []Kill{{"a", 7, 4}}}, ""},
		"a player dropped before the kill":       {History{Sessions: []Session{dropped}, Kills: []Kill{{"a", 7, 6}}}, Dropped},
		"a kill of another server":               {History{Sessions: []Session{dropped}, Kills: []Kill{{"b", 7, 4}}}, Dropped},
		"a kill of the server's earlier process": {History{Sessions: []Session{dropped}, Kills: []Kill{{"a", 6, 0}}}, Dropped},
		"a player sent to a dead game":           {History{Sessions: []Session{refused}}, Dropped},
		"a player sent to a killed game":         {History{Sessions: []Session{refused}, Kills: []Kill{{"a", 7, 4}}}, ""},
		"a killed game that had come back":       {History{Sessions: []Session{{Server: "a", Process: 8, Begin: 5, End: 6}, refused}, Kills: []Kill{{"a", 7, 4}}}, Dropped},

		"two matches in one slot":          {History{Calls: []Call{first, allocate("l", 2, 3, 4, Done, "a"), release(5, 6, Done)}}, SlotTwice},
		"a slot taken during its release":  {History{Calls: []Call{first, release(3, 6, Done), allocate("l", 2, 4, 5, Done, "a")}}, ""},
		"a slot after an unheard release":  {History{Calls: []Call{first, release(3, 4, Unknown), allocate("l", 2, 5, 6, Done, "a")}}, ""},
		"two slots of a server with three": {History{Calls: []Call{{Key: "k", Match: 1, Slots: 2, Capacity: 3, Outcome: Done, Server: "a"}, {Key: "l", Match: 2, Slots: 2, Capacity: 3, Outcome: Done, Server: "a"}}}, SlotTwice},

		"a retry that gets its server":     {History{Calls: []Call{allocate("k", 1, 0, 1, Unknown, ""), first, allocate("k", 1, 3, 4, Done, "a")}}, ""},
		"a retry that gets another":        {History{Calls: []Call{first, allocate("k", 1, 3, 4, Done, "b")}}, KeyMoved},
		"a retry that gets none":           {History{Calls: []Call{first, allocate("k", 1, 3, 4, NoSlot, "")}}, KeyMoved},
		"a retry after a kill":             {History{Calls: []Call{first, allocate("k", 1, 4, 5, Done, "b")}, Kills: []Kill{{"a", 7, 3}}}, ""},
		"a key that moved before the kill": {History{Calls: []Call{first, allocate("k", 1, 4, 5, Done, "b")}, Kills: []Kill{{"a", 7, 6}}}, KeyMoved},
		"a key in use after its release":   {History{Calls: []Call{first, release(3, 4, Done), allocate("k", 2, 5, 6, KeyInUse, "")}}, KeyMoved},
		"a key used again":                 {History{Calls: []Call{first, release(3, 4, Done), allocate("k", 2, 5, 6, Done, "b")}}, ""},

		"a read that misses a write":      {History{Acked: []Value{{"a", 2, 1}}, Reads: []Value{{"a", 1, 2}}}, WriteLost},
		"a read that began before it":     {History{Acked: []Value{{"a", 2, 3}}, Reads: []Value{{"a", 1, 2}}}, ""},
		"writes stored out of order":      {History{Stored: []Value{{"a", 2, 1}, {"a", 1, 2}}}, WriteLost},
		"writes of two games in disorder": {History{Stored: []Value{{"a", 2, 1}, {"b", 1, 2}}}, ""},

		"a server past the limit":         {History{Wishes: wishes, Creations: []Creation{{"q", "a", 1 * s, 2 * s, 6}}}, Overshoot},
		"a scale-down that nobody heard":  {History{Wishes: wishes, Creations: []Creation{{"q", "a", 60 * s, 61 * s, 5}}}, ""},
		"a scale-down that was heeded":    {History{Wishes: wishes, Heeded: []Heeded{{"q", 2, 11 * s}}, Creations: []Creation{{"q", "a", 60 * s, 61 * s, 4}}}, Overshoot},
		"a scale-up that was just issued": {History{Wishes: wishes, Heeded: []Heeded{{"q", 2, 11 * s}}, Creations: []Creation{{"q", "a", 89 * s, 91 * s, 9}}}, ""},

		"a settled Squad":          {ending(1, good), ""},
		"a missing server":         {ending(0), NotConverged},
		"an old build":             {ending(1, Server{InService: true, Image: "v1"}), NotConverged},
		"a server out of service":  {ending(1, Server{Image: "v2"}), NotConverged},
		"a game without a server":  {ending(2, good), NotConverged},
		"a key that outlives":      {ending(1, Server{InService: true, Image: "v2", Keys: []string{"k"}}), WriteLost},
		"writes that never end":    {History{Ending: Ending{Writes: 1}}, NotConverged},
		"usage that only wavers":   {History{Usage: usage(0)}, ""},
		"goroutines that pile up":  {History{Usage: usage(10)}, Leak},
		"a leak in an early start": {History{Usage: append(usage(10), Usage{At: time.Hour, Start: 1})}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var kinds []string
			for _, v := range test.history.Check() {
				kinds = append(kinds, v.Kind)
			}
			if !slices.Equal(kinds, slices.DeleteFunc([]string{test.want}, func(kind string) bool { return kind == "" })) {
				t.Errorf("found %v, want %q", test.history.Check(), test.want)
			}
		})
	}
}
