// Package gateway is the agents' way to the API server. It shows each agent its own GameServer and
// stores its game's writes, so that no game needs a Kubernetes credential or a watch of its own.
package gateway

import (
	"context"
	"strings"
	"sync"

	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/carrier-gs/carrier/internal/lifecycle"
	"github.com/carrier-gs/carrier/internal/pb/agentpb"
	"github.com/carrier-gs/carrier/internal/store"
	"github.com/carrier-gs/carrier/pkg/apis/carrier/v1alpha1"
)

// A game that writes faster than this waits, so that it cannot crowd out the others.
const (
	writesPerSecond = 50
	writeBurst      = 200
)

// Identity is the one GameServer that a token is good for.
type Identity struct {
	Key types.NamespacedName
	UID types.UID
}

// Authenticator resolves an agent's token. Its errors carry a gRPC status.
type Authenticator func(ctx context.Context, token string) (Identity, error)

// Gateway serves agents.
type Gateway struct {
	agentpb.UnimplementedGatewayServiceServer

	fleet        *store.Fleet
	authenticate Authenticator

	mu sync.Mutex
	// streams has a signal for each open stream, by server.
	streams map[types.NamespacedName]map[chan struct{}]struct{}
}

// New makes a gateway.
func New(fleet *store.Fleet, authenticate Authenticator) *Gateway {
	g := &Gateway{fleet: fleet, authenticate: authenticate, streams: map[types.NamespacedName]map[chan struct{}]struct{}{}}
	fleet.Servers.Subscribe(func(before, after *v1alpha1.GameServer) {
		if after == nil {
			after = before
		}
		g.signal(client.ObjectKeyFromObject(after))
	})
	fleet.Webhooks.Subscribe(func(before, after *v1alpha1.WebhookConfiguration) {
		if after == nil {
			after = before
		}
		for _, gs := range fleet.Servers.All() {
			if gs.Namespace == after.Namespace && gs.Annotations[lifecycle.WebhookConfigAnnotation] == after.Name {
				g.signal(client.ObjectKeyFromObject(gs))
			}
		}
	})
	return g
}

// Connect serves one agent for as long as it stays.
func (g *Gateway) Connect(stream agentpb.GatewayService_ConnectServer) error {
	ctx, cancel := context.WithCancelCause(stream.Context())
	defer cancel(nil)
	token, ok := strings.CutPrefix(strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ","), "Bearer ")
	if !ok {
		return status.Error(codes.Unauthenticated, "an agent's bearer token is required")
	}
	id, err := g.authenticate(ctx, token)
	if err != nil {
		return err
	}
	changed, unwatch := g.watch(id.Key)
	defer unwatch()
	writes := make(chan *agentpb.ConnectRequest)
	go receive(ctx, cancel, stream, writes)

	limiter := rate.NewLimiter(writesPerSecond, writeBurst)
	var sent *agentpb.Snapshot
	var result *agentpb.Result
	for {
		gs, err := g.server(ctx, id)
		if err != nil {
			return err
		}
		response := &agentpb.ConnectResponse{Result: result}
		if latest := snapshot(gs, g.webhooksOf(gs)); !proto.Equal(latest, sent) {
			response.Snapshot, sent = latest, latest
		}
		if response.Snapshot != nil || response.Result != nil {
			if err := stream.Send(response); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-changed:
			result = nil
		case write := <-writes:
			if err := limiter.Wait(ctx); err != nil {
				return err
			}
			outcome := status.Convert(g.write(ctx, id, write))
			result = &agentpb.Result{Code: uint32(outcome.Code()), Message: outcome.Message()}
		}
	}
}

func receive(ctx context.Context, fail func(error), stream agentpb.GatewayService_ConnectServer, writes chan<- *agentpb.ConnectRequest) {
	for {
		write, err := stream.Recv()
		if err != nil {
			fail(err)
			return
		}
		select {
		case writes <- write:
		case <-ctx.Done():
			return
		}
	}
}

// server returns the agent's own GameServer, and never a later one of the same name.
func (g *Gateway) server(ctx context.Context, id Identity) (*v1alpha1.GameServer, error) {
	if gs, ok := g.fleet.Servers.Get(id.Key); ok && gs.UID == id.UID {
		return gs, nil
	}
	return g.fetch(ctx, id)
}

func (g *Gateway) fetch(ctx context.Context, id Identity) (*v1alpha1.GameServer, error) {
	gs, err := g.fleet.Servers.Fetch(ctx, id.Key)
	switch {
	case client.IgnoreNotFound(err) != nil:
		return nil, status.Error(codes.Unavailable, err.Error())
	case err != nil || gs.UID != id.UID:
		return nil, status.Errorf(codes.NotFound, "the GameServer %s no longer exists", id.Key)
	default:
		return gs, nil
	}
}

func (g *Gateway) webhooksOf(gs *v1alpha1.GameServer) []v1alpha1.Webhook {
	config, ok := g.fleet.Webhooks.Get(types.NamespacedName{Namespace: gs.Namespace, Name: gs.Annotations[lifecycle.WebhookConfigAnnotation]})
	if !ok {
		return nil
	}
	return config.Webhooks
}

func (g *Gateway) watch(key types.NamespacedName) (changed chan struct{}, unwatch func()) {
	changed = make(chan struct{}, 1)
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.streams[key] == nil {
		g.streams[key] = map[chan struct{}]struct{}{}
	}
	g.streams[key][changed] = struct{}{}
	return changed, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if delete(g.streams[key], changed); len(g.streams[key]) == 0 {
			delete(g.streams, key)
		}
	}
}

func (g *Gateway) signal(key types.NamespacedName) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for changed := range g.streams[key] {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
}
