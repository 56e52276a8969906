//go:build nodejs

package agones

import (
	"path/filepath"
	"testing"

	"github.com/carrier-gs/carrier/test/harness"
)

func TestGameOnTheNodeSDKGoesThroughItsLife(t *testing.T) {
	play(t, "node", filepath.Join(harness.Root(), "test", "agones", "nodegame", "game.js"))
}
