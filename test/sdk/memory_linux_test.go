package sdk

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/carrier-gs/carrier/test/harness"
	"github.com/carrier-gs/carrier/test/harness/wait"
)

func TestIdleAgentOfAnAgonesGameHoldsAtMost4MiB(t *testing.T) {
	t.Parallel()
	g := start(t, harness.Shared(t), builtForAgones)
	watch := g.agones.send("GET /watch/gameserver", "")
	defer watch.Body.Close()
	g.agones.ok("POST /ready", "")
	g.allocate(`"awaitAccept": true`)
	_, err := g.addRoom(t.Context())
	must(t, err)
	g.agones.ok("POST /ready", "")

	var kibibytes int
	small := func() error {
		g.agones.ok("POST /health", "")
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", g.agentPID))
		must(t, err)
		_, value, _ := strings.Cut(string(status), "RssAnon:")
		if _, err = fmt.Sscan(value, &kibibytes); err != nil || kibibytes > 4<<10 {
			return fmt.Errorf("RssAnon is %d KiB (%w)", kibibytes, err)
		}
		return nil
	}
	wait.For(t, "the agent to settle", small)
	wait.Holds(t, "it stays small while the game beats", 5*time.Second, small)
	t.Logf("RssAnon is %d KiB", kibibytes)
}
