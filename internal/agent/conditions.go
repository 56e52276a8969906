package agent

import (
	"context"
	"log"
	"slices"
	"sync"
	"time"

	"github.com/carrier-gs/carrier/internal/pb/agentpb"
	"github.com/carrier-gs/carrier/internal/pb/sdkpb"
)

// said is what the game last set each condition to, and is setting now, oldest first.
//
// Carrier clears a game's conditions when it learns of a restart. On Kubernetes the new process has
// often spoken by then, and only the agent, which shares its clock, can tell which words were its.
type said struct {
	// mu is held while a write takes its place, so that a repeat never overtakes a newer word.
	mu      sync.Mutex
	Sayings []*saying
	// UpdateBegan is needed because start times are whole seconds, and an old process retires just before its in-place restart.
	UpdateBegan time.Time
	// file, if set, keeps the rest for the next agent, should this one die before Carrier has learnt of a restart.
	file string
}

type saying struct {
	Condition *sdkpb.KeyValue
	At        time.Time
}

func conditionWrite(condition *sdkpb.KeyValue) *agentpb.ConnectRequest {
	return &agentpb.ConnectRequest{Change: &agentpb.ConnectRequest_Condition{Condition: condition}}
}

// Say writes a change that sets the condition. After a restart only the condition is repeated.
func (a *agent) Say(ctx context.Context, condition *sdkpb.KeyValue, request *agentpb.ConnectRequest) error {
	a.said.mu.Lock()
	this := &saying{condition, time.Now()}
	a.said.Sayings = append(a.said.Sayings, this)
	wait := a.enqueue(ctx, request)
	a.said.mu.Unlock()

	_, err := wait()

	a.said.mu.Lock()
	defer a.said.mu.Unlock()
	a.said.Sayings = slices.DeleteFunc(a.said.Sayings, func(s *saying) bool {
		if err != nil {
			return s == this
		}
		return s.Condition.GetKey() == condition.GetKey() && s.At.Before(this.At)
	})
	a.said.note()
	return err
}

// repeatAfterRestart writes again, after each restart, what the new process has said.
func (a *agent) repeatAfterRestart(ctx context.Context) {
	var last *agentpb.Snapshot
	for snapshot := range a.Follow(ctx) {
		if snapshot.GetRestarts() != last.GetRestarts() {
			a.repeat(ctx, time.Unix(snapshot.GetStartTime(), 0))
		} else if last != nil && snapshot.GetUpdating() && !last.GetUpdating() {
			a.said.mu.Lock()
			a.said.UpdateBegan = time.Now()
			a.said.note()
			a.said.mu.Unlock()
		}
		last = snapshot
	}
}

func (a *agent) repeat(ctx context.Context, started time.Time) {
	var waits []func() (*agentpb.Snapshot, error)
	a.said.mu.Lock()
	a.said.Sayings = slices.DeleteFunc(a.said.Sayings, func(s *saying) bool { return s.At.Before(started) || s.At.Before(a.said.UpdateBegan) })
	for _, s := range a.said.Sayings {
		waits = append(waits, a.enqueue(ctx, conditionWrite(s.Condition)))
	}
	a.said.mu.Unlock()
	for _, wait := range waits {
		if _, err := wait(); err != nil && ctx.Err() == nil {
			log.Printf("repeating a condition of the restarted game: %v", err)
		}
	}
}
