//go:build kubernetes

package kubelet

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/carrier-gs/carrier/test/harness"
	"github.com/carrier-gs/carrier/test/harness/wait"
)

func TestLogsAndDescribeExplainGamesThatCrash(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	carrier := func(args ...string) *harness.Process {
		return harness.Spawn(t, "", filepath.Join(kube.Root, "bin", "carrier"), append(args, "--kubeconfig", kube.Kubeconfig, "-n", s.Namespace)...)
	}
	const complaint = "no-such-flag"
	squad := s.Squad("broken", 0)
	podSpec(squad).Containers[0].Args = []string{"--" + complaint}
	s.Create(squad)
	following := carrier("logs", "-f", "squad/broken")
	s.Kubectl("scale", "squad", "broken", "--replicas=1")
	following.AwaitOutput(t, complaint)

	wait.For(t, "the Events of the set", func() error {
		if text := carrier("describe", "gss").Wait(t).Stdout; !strings.Contains(text, "Events:") || !strings.Contains(text, "GameServerSet CrashLoop: ") {
			return errors.New(text)
		}
		return nil
	})
	if result := carrier("logs", "gone").Wait(t); result.Status != 1 || !strings.Contains(result.Stderr, "has no Pod") {
		t.Errorf("the log of a server that has gone: %s", result)
	}
}
