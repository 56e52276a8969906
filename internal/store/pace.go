package store

import (
	"context"
	"sync"
	"time"
)

// slowWrite is how long a write holds its place at most. One that takes longer is probably waiting
// for an admission webhook of its own, which must not hold up every other Squad.
const slowWrite = 500 * time.Millisecond

// Pace bounds how many writes are in flight. An API server shares its time among all the requests
// that it has, so each write of a bring-up that is sent early delays an allocation, and speeds up nothing.
type Pace chan struct{}

type paceKey struct{}

// WithPace has the writes that are made with the context keep to the pace, or with nil to none.
func WithPace(ctx context.Context, pace Pace) context.Context {
	return context.WithValue(ctx, paceKey{}, pace)
}

// keepPace waits for a place. If ctx ends first, the write fails by itself.
func keepPace(ctx context.Context) (done func()) {
	pace, _ := ctx.Value(paceKey{}).(Pace)
	if pace == nil {
		return func() {}
	}
	select {
	case pace <- struct{}{}:
	case <-ctx.Done():
		return func() {}
	}
	leave := sync.OnceFunc(func() { <-pace })
	timer := time.AfterFunc(slowWrite, leave)
	return func() {
		timer.Stop()
		leave()
	}
}
