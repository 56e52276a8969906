// Package agent runs beside one game. It serves the SDK on loopback and holds one stream to the
// gateway. There is one for every game, so it links no Kubernetes library and keeps its memory small.
package agent

import (
	"context"
	"net"
	"runtime/debug"
	"time"

	"golang.org/x/sync/errgroup"
)

// Options says where an agent listens and how it reaches the gateway.
type Options struct {
	GRPC, HTTP net.Listener
	// These two are nil unless the game was built for Agones.
	AgonesGRPC, AgonesHTTP net.Listener
	Gateway                Gateway
	// NotesFile outlasts the agent. It is needed only where a game restarts and keeps its agent.
	NotesFile string
}

type agent struct {
	*mirror
	*link

	said  *said
	beats chan struct{}
}

// Run serves until ctx ends or a listener fails.
func Run(ctx context.Context, options Options) error {
	m := newMirror()
	a := &agent{mirror: m, link: newLink(options.Gateway, m), said: recall(options.NotesFile), beats: make(chan struct{}, 1)}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return a.serveCarrier(ctx, options.GRPC, options.HTTP) })
	if options.AgonesGRPC != nil {
		group.Go(func() error { return a.serveAgones(ctx, options.AgonesGRPC, options.AgonesHTTP) })
	}
	for _, job := range []func(context.Context){a.run, a.watchHeartbeat, a.repeatAfterRestart, a.runWebhooks, a.returnMemory} {
		group.Go(func() error {
			job(ctx)
			return nil
		})
	}
	return group.Wait()
}

// returnMemory gives back what a burst of activity used. An idle program never collects garbage by itself.
func (a *agent) returnMemory(ctx context.Context) {
	for range a.Follow(ctx) {
		if sleep(ctx, 2*time.Second) {
			debug.FreeOSMemory()
		}
	}
}

// sleep reports whether the whole time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
