// Package runtime is the seam between the GameServer controller and whatever runs the games.
package runtime

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/carrier-gs/carrier/pkg/apis/carrier/v1alpha1"
)

// Runtime runs games. It decides nothing: whether a game may be stopped or restarted has been
// settled, by a conditional write, before it is asked. Every method may be called again.
type Runtime interface {
	// Start begins to run the game. Its error is shown to the user, and the call is tried again.
	Start(ctx context.Context, gs *v1alpha1.GameServer) error
	// Observe reports on the game from memory. It already shows the effect of earlier calls.
	Observe(gs *v1alpha1.GameServer) Observation
	// Refresh makes sure that the next observation is not out of date.
	Refresh(ctx context.Context, gs *v1alpha1.GameServer) error
	// Update brings a started game to the images and resources in its spec, in place.
	Update(ctx context.Context, gs *v1alpha1.GameServer) error
	// Stop asks the game to exit, and makes it do so after its grace period. It ends in Absent.
	Stop(ctx context.Context, gs *v1alpha1.GameServer) error
	// Subscribe names the function to call when an observation may have changed.
	Subscribe(changed func(server types.NamespacedName))
}

// Phase is how far a game has come.
type Phase int

// The phases.
const (
	// Absent: it has not been started, or nothing is left of it.
	Absent Phase = iota
	// Waiting: it has been started, and its process is not running yet, or again.
	Waiting
	// Running: its process runs.
	Running
	// Ended: its process has exited for good.
	Ended
)

// Observation is what a runtime knows of one game.
type Observation struct {
	Phase Phase
	// Probed is true if a running game passes its readiness probe, or has none.
	Probed bool
	// Succeeded is true if an ended game exited with status 0.
	Succeeded bool
	// Message says how an ended game ended, or what keeps a waiting one from running.
	Message string
	// Stuck is true if a waiting game needs a person, and not only time.
	Stuck bool
	// CrashLooping is true if a waiting game is held back because it keeps ending.
	CrashLooping bool

	StartedAt time.Time
	Restarts  int32

	Location Location
	// Evacuate says why the game must leave the place where it runs, or is "".
	Evacuate string
	// QuietSince is when its node stopped reporting, or zero.
	QuietSince time.Time

	// Drift is how the game differs from its spec.
	Drift Drift
}

// Location is where players find a game.
type Location struct {
	NodeName  string
	Address   string
	Addresses []corev1.NodeAddress
	// HostIP is the address on which host ports are reached.
	HostIP string
}

// Drift is what an in-place update has still to do.
type Drift struct {
	// Outdated: Update has something to change.
	Outdated bool
	// Restarts: that change restarts a container. RestartsGame: the game's own is among them.
	Restarts, RestartsGame bool
	// Restarting: the change has been made, and some container has yet to come back.
	Restarting bool
	// Unfit says why the game has not been given its new resources, or is "". It runs on with the old.
	Unfit string
}

// Meter measures the games of a Squad, by server name: cpu in millicores, memory in bytes, or any
// other metric in whole units. It leaves out those for which it has no value.
type Meter func(ctx context.Context, squad *v1alpha1.Squad, metric string) (map[string]int64, error)
