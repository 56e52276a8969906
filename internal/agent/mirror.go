package agent

import (
	"context"
	"iter"
	"strconv"
	"sync"

	"google.golang.org/grpc/status"

	"github.com/carrier-gs/carrier/internal/pb/agentpb"
)

// mirror is the latest snapshot from the gateway. It outlasts the stream, so reads and watches do too.
type mirror struct {
	mu       sync.Mutex
	snapshot *agentpb.Snapshot
	// changed is closed, and replaced, when the snapshot is.
	changed chan struct{}
}

func newMirror() *mirror { return &mirror{changed: make(chan struct{})} }

func (m *mirror) set(snapshot *agentpb.Snapshot) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// After a reconnect, another replica of the gateway may be behind what the game has already seen.
	if version(snapshot) < version(m.snapshot) {
		return
	}
	m.snapshot = snapshot
	close(m.changed)
	m.changed = make(chan struct{})
}

func version(snapshot *agentpb.Snapshot) uint64 {
	n, _ := strconv.ParseUint(snapshot.GetServer().GetObjectMeta().GetResourceVersion(), 10, 64)
	return n
}

// peek returns the snapshot, which is nil until the first arrives, and the signal of its next change.
func (m *mirror) peek() (*agentpb.Snapshot, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.snapshot, m.changed
}

// Get waits for the first snapshot if it must.
func (m *mirror) Get(ctx context.Context) (*agentpb.Snapshot, error) {
	for snapshot := range m.Follow(ctx) {
		return snapshot, nil
	}
	return nil, status.FromContextError(ctx.Err()).Err()
}

// Follow yields the current snapshot and then the latest after each change, until ctx ends.
// A slow reader skips versions, and holds nothing up.
func (m *mirror) Follow(ctx context.Context) iter.Seq[*agentpb.Snapshot] {
	return func(yield func(*agentpb.Snapshot) bool) {
		for {
			snapshot, changed := m.peek()
			if snapshot != nil && !yield(snapshot) {
				return
			}
			select {
			case <-ctx.Done():
				return
			case <-changed:
			}
		}
	}
}
