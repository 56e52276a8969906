package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/carrier-gs/carrier/test/chaos/history"
)

const callTimeout = 4 * time.Second

// match is one request, through all its retries.
type match struct {
	history.Call

	rig    *Rig
	random *rand.Rand
	body   string
	// doubt is true once a call's outcome was unknown.
	doubt bool
}

func (r *Rig) makeMatches(ctx, going context.Context, random *rand.Rand) {
	for key := ""; going.Err() == nil; {
		m := &match{rig: r, random: random}
		r.record(func(*history.History) { r.matches++; m.Match = r.matches })
		// Another request under the same key shows whether the last one's release has held.
		if key == "" || random.IntN(4) == 0 {
			key = fmt.Sprint("key-", m.Match)
		}
		// The larger of two, so that most requests find room and the small Squads stay contended.
		squad := slices.MaxFunc([]*squad{r.pickSquad(random), r.pickSquad(random)}, func(a, b *squad) int { return a.capacity - b.capacity })
		m.Key, m.Capacity, m.Slots = key, squad.capacity, min(squad.capacity, 1+random.IntN(2))
		m.body = fmt.Sprintf(`{"squad": %q, "key": %q, "slots": %d, "metadata": {"match": "%d"}, "wait": "0.%ds"}`, squad.name, key, m.Slots, m.Match, random.IntN(3))
		if m.play(ctx); m.doubt {
			r.record(func(*history.History) { r.doubtful[key] = m.Match })
			key = ""
		}
	}
}

func (m *match) play(ctx context.Context) {
	server, address := m.allocate(ctx)
	if server == "" {
		if m.doubt {
			m.release(ctx)
		}
		Sleep(ctx, 50*time.Millisecond)
		return
	}
	p := m.rig.join(ctx, server, address)
	length := Between(m.random, 20*time.Millisecond, 400*time.Millisecond)
	if m.random.IntN(100) == 0 {
		length *= 20
	}
	Sleep(ctx, length)
	if m.random.IntN(8) == 0 {
		p.write(ctx)
	}
	if m.random.IntN(4) == 0 {
		m.allocate(ctx)
	}
	// From here on the game may be stopped, so the player's stay ends first.
	stayed := p.finish()
	defer p.hangUp()
	if stayed && m.random.IntN(8) == 0 {
		call := m.begin(true)
		if p.say("release "+m.Key) == "ok" {
			call.Outcome = history.Done
		}
		if m.end(call); call.Outcome == history.Done {
			return
		}
	}
	m.release(ctx)
}

// allocate repeats the request until it is answered.
func (m *match) allocate(ctx context.Context) (server, address string) {
	for {
		var reply struct {
			GameServer, Address string
			Ports               []struct{ Port int }
		}
		call := m.begin(false)
		call.Outcome = m.send(ctx, http.MethodPost, "/v1/allocations", m.body, &reply)
		call.Server = reply.GameServer
		if m.end(call); call.Outcome == history.Done {
			return reply.GameServer, net.JoinHostPort(reply.Address, strconv.Itoa(reply.Ports[0].Port))
		}
		if call.Outcome != history.Unknown || !m.backOff(ctx) {
			return "", ""
		}
	}
}

func (m *match) release(ctx context.Context) {
	for {
		call := m.begin(true)
		call.Outcome = m.send(ctx, http.MethodDelete, "/v1/allocations/"+m.Key, "", &struct{}{})
		if m.end(call); call.Outcome == history.Done || !m.backOff(ctx) {
			return
		}
	}
}

func (m *match) backOff(ctx context.Context) bool {
	return Sleep(ctx, Between(m.random, 10*time.Millisecond, 600*time.Millisecond))
}

func (m *match) begin(release bool) history.Call {
	call := m.Call
	call.Release, call.Begin, call.Outcome = release, m.rig.Now(), history.Unknown
	return call
}

func (m *match) end(call history.Call) {
	call.End, m.doubt = m.rig.Now(), m.doubt || call.Outcome == history.Unknown
	m.rig.record(func(h *history.History) { h.Calls = append(h.Calls, call) })
}

func (m *match) send(ctx context.Context, method, path, body string, reply any) history.Outcome {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	target := m.rig.target
	request, err := http.NewRequestWithContext(ctx, method, target.URLs[m.random.IntN(len(target.URLs))]+path, strings.NewReader(body))
	if err != nil {
		panic(err)
	}
	request.Header.Set("Authorization", "Bearer "+target.Token)
	response, err := m.rig.network.RoundTrip(request)
	if err != nil {
		return history.Unknown
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	switch code := response.StatusCode; {
	case err != nil, code >= 499: // 499 is a call that was cancelled on its way.
		return history.Unknown
	case code == http.StatusTooManyRequests:
		return history.NoSlot
	case code == http.StatusConflict && strings.Contains(string(text), "in use"):
		return history.KeyInUse
	case code == http.StatusOK && json.Unmarshal(text, reply) == nil:
		return history.Done
	default:
		m.rig.t.Errorf("%s %s at %s: %s %s", method, path, m.rig.Now(), response.Status, text)
		return history.Unknown
	}
}

// sweep releases what a late call has allocated after its match was over. Any other key that stays is Carrier's fault.
func (r *Rig) sweep(ctx context.Context) {
	var late []history.Call
	r.record(func(*history.History) {
		for _, gs := range r.servers {
			for _, allocation := range gs.Status.Allocations {
				if number, ok := r.doubtful[allocation.Key]; ok {
					late = append(late, history.Call{Key: allocation.Key, Match: number})
				}
			}
		}
	})
	for _, call := range late {
		(&match{Call: call, rig: r, random: r.Random("sweep", call.Match)}).release(ctx)
	}
}
