package script

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// ErrNoSlot means that no server was free.
var ErrNoSlot = errors.New("no slot is free")

// Matchmaker is the carrier command, with the flags that choose its target.
type Matchmaker []string

// Allocate asks once for a server with the label game=GAME, for a match on the map dunes.
func (m Matchmaker) Allocate(t testing.TB, namespace, game string) error {
	args := slices.Concat(m[1:], []string{"allocate", "-n", namespace, "-l", "game=" + game, "--metadata", "map=dunes", "--await-accept"})
	switch output, err := exec.CommandContext(t.Context(), m[0], args...).CombinedOutput(); {
	case err == nil:
		return nil
	case strings.Contains(string(output), "has a free slot"):
		return ErrNoSlot
	default:
		return fmt.Errorf("%w: %s", err, output)
	}
}
