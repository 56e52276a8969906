// Package e2e drives the built programs in standalone, with real games and players.
package e2e

import (
	"testing"

	"github.com/carrier-gs/carrier/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestPlayerJoinsTheExample(t *testing.T) {
	t.Parallel()
	c := harness.Shared(t)
	c.Create(c.Squad("arena", 2))
	c.Join(c.AwaitReady("arena", 2)[0])
}
