package e2e

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/carrier-gs/carrier/pkg/apis/carrier/v1alpha1"
	"github.com/carrier-gs/carrier/test/harness"
	"github.com/carrier-gs/carrier/test/harness/wait"
)

// storeRevision counts every write to the store, of any kind.
func storeRevision(t *testing.T, c *harness.Carrier) string {
	t.Helper()
	var list v1alpha1.SquadList
	must(t, c.Client.List(t.Context(), &list))
	return list.ResourceVersion
}

func TestQuietSystemWritesNothingAndItsAgentsStaySmall(t *testing.T) {
	t.Parallel()
	c := harness.Up(t)
	squad := c.Squad("arena", 3)
	squad.Spec.Template.Spec.Health = &v1alpha1.Health{}
	c.Create(squad)
	servers := c.AwaitReady("arena", 3)
	occupy(t, c, servers[0])
	c.MustRun("rollout", "status", "arena")
	wait.For(t, "the last counts", func() error {
		return errors.Join(c.Get(squad), is("ready", squad.Status.ReadyReplicas+setOf(t, c, servers[0]).Status.ReadyReplicas, 6))
	})

	revision := storeRevision(t, c)
	unchanged := func() error { return is("the store's revision", storeRevision(t, c), revision) }
	wait.Holds(t, "nothing is written", 6*time.Second, unchanged)

	for _, gs := range servers {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", agentProcess(t, c, gs).PID))
		must(t, err)
		_, value, _ := strings.Cut(string(status), "RssAnon:")
		var kibibytes int
		_, err = fmt.Sscan(value, &kibibytes)
		must(t, err)
		if t.Logf("an agent's RssAnon is %d KiB", kibibytes); kibibytes > 4<<10 {
			t.Error("that is more than 4 MiB")
		}
	}

	c.Crash()
	c.Start()
	wait.Holds(t, "a restart writes nothing", aWhile, unchanged)
}
