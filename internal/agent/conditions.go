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
	sayings []*saying
}

type saying struct {
	condition *sdkpb.KeyValue
	at        time.Time
}

func conditionWrite(condition *sdkpb.KeyValue) *agentpb.ConnectRequest {
	return &agentpb.ConnectRequest{Change: &agentpb.ConnectRequest_Condition{Condition: condition}}
}

// Say writes a change that sets the condition. After a restart only the condition is repeated.
func (a *agent) Say(ctx context.Context, condition *sdkpb.KeyValue, request *agentpb.ConnectRequest) error {
	a.said.mu.Lock()
	this := &saying{condition, time.Now()}
	a.said.sayings = append(a.said.sayings, this)
	wait := a.enqueue(ctx, request)
	a.said.mu.Unlock()

	_, err := wait()

	a.said.mu.Lock()
	defer a.said.mu.Unlock()
	a.said.sayings = slices.DeleteFunc(a.said.sayings, func(s *saying) bool {
		if err != nil {
			return s == this
		}
		return s.condition.GetKey() == condition.GetKey() && s.at.Before(this.at)
	})
	return err
}

// repeatAfterRestart writes again, after each restart, what the new process has said.
func (a *agent) repeatAfterRestart(ctx context.Context) {
	var last *agentpb.Snapshot
	// Start times are whole seconds, and an old process retires just before its in-place restart.
	var updateBegan time.Time
	for snapshot := range a.Follow(ctx) {
		if snapshot.GetRestarts() != last.GetRestarts() {
			a.repeat(ctx, time.Unix(snapshot.GetStartTime(), 0), updateBegan)
		} else if last != nil && snapshot.GetUpdating() && !last.GetUpdating() {
			updateBegan = time.Now()
		}
		last = snapshot
	}
}

func (a *agent) repeat(ctx context.Context, started, updateBegan time.Time) {
	var waits []func() (*agentpb.Snapshot, error)
	a.said.mu.Lock()
	a.said.sayings = slices.DeleteFunc(a.said.sayings, func(s *saying) bool { return s.at.Before(started) || s.at.Before(updateBegan) })
	for _, s := range a.said.sayings {
		waits = append(waits, a.enqueue(ctx, conditionWrite(s.condition)))
	}
	a.said.mu.Unlock()
	for _, wait := range waits {
		if _, err := wait(); err != nil && ctx.Err() == nil {
			log.Printf("repeating a condition of the restarted game: %v", err)
		}
	}
}
