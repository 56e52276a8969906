package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/carrier-gs/carrier/internal/pb/carrierpb"
	"github.com/carrier-gs/carrier/test/harness/wait"
)

type request = carrierpb.AllocateRequest

// patiently is a wait that only a failing test uses up.
var patiently = durationpb.New(wait.Patience)

// try asks for a server, of the Squad arena unless the request says otherwise, and sends players to it.
func (c *carrier) try(ctx context.Context, r *request) (server string, err error) {
	r.Namespace = c.rig.namespace
	if len(r.GetSelectors()) == 0 {
		r.Squad = cmp.Or(r.GetSquad(), "arena")
	}
	response, err := c.allocator.Allocate(ctx, r)
	if err == nil {
		c.rig.join(response.GetGameServer(), response.GetKey(), max(1, int(r.GetSlots())))
	}
	return response.GetGameServer(), err
}

// ask is try for a matchmaker that retries with its key for as long as Carrier says to.
func (c *carrier) ask(r *request) (server string, err error) {
	err = retrying(func() error {
		server, err = c.try(c.rig.t.Context(), r)
		return err
	})
	return server, err
}

func retrying(call func() error) error {
	for deadline := time.Now().Add(wait.Patience); ; time.Sleep(10 * time.Millisecond) {
		if err := call(); status.Code(err) != codes.Unavailable || time.Now().After(deadline) {
			return err
		}
	}
}

// allocate gets a server that must be free now.
func (c *carrier) allocate(r *request) string {
	c.rig.t.Helper()
	server, err := c.ask(r)
	c.rig.must(err)
	return server
}

// occupy starts n matches, with the keys prefix0, prefix1 and so on, and returns their servers.
func (c *carrier) occupy(prefix string, n int) (servers []string) {
	c.rig.t.Helper()
	for i := range n {
		servers = append(servers, c.allocate(&request{Key: fmt.Sprint(prefix, i), Wait: patiently}))
	}
	return servers
}

// refuses checks that a request ends in that code, and returns the message.
func (c *carrier) refuses(code codes.Code, r *request) string {
	c.rig.t.Helper()
	server, err := c.ask(r)
	if status.Code(err) != code {
		c.rig.t.Fatalf("got %q and %v, want %s", server, err, code)
	}
	return status.Convert(err).Message()
}

// release ends a match, and then frees its slots.
func (c *carrier) release(key string) {
	c.rig.leave(key)
	if err := retrying(func() error {
		_, err := c.allocator.Release(c.rig.t.Context(), &carrierpb.ReleaseRequest{Namespace: c.rig.namespace, Key: key})
		return err
	}); err != nil {
		c.rig.t.Errorf("releasing %s: %v", key, err)
	}
}
