package e2e

import (
	"strings"
	"testing"
)

func TestAutoscaledSquadIsNeitherScaledByHandNorResizedByApply(t *testing.T) {
	c := shared(t)
	// These two rules would make the count depend on the clock.
	manifest := strings.NewReplacer("minReplicas: 10", "minReplicas: 1", "predictive: {}", "").Replace(example(t, "autoscaling.yaml"))
	ended(t, c.Apply(manifest), 0, "created")
	ended(t, c.Run("rollout", "status", "arena"), 0, "is rolled out")
	c.MustRun("allocate", "arena", "--wait", "1m")
	servers := names(c.AwaitReady("arena", 3))
	squad := squadNamed("arena")
	await(t, c, squad, func() error { return is("the desired number", squad.Status.DesiredReplicas, 3) })

	ended(t, c.Run("scale", "arena", "--replicas", "9"), 1, "spec.replicas is not used while spec.autoscaling is set")
	ended(t, c.Apply(manifest), 0, "unchanged")
	ended(t, c.Run("describe", "squad", "arena"), 0, "3 desired, 3 present", "the rule Standby sets the target")
	must(t, is("the servers", strings.Join(names(c.Servers("arena")), " "), strings.Join(servers, " ")))

	ended(t, c.Apply(strings.Replace(manifest, oldBuild, newBuild, 1)), 0, "configured")
	status := c.Spawn("", "rollout", "status", "arena")
	status.AwaitOutput(t, "is draining: it holds the allocation")
}
