//go:build linux

package cluster

import (
	"context"
	"errors"
	"sync/atomic"
)

// Simulated is a real control plane on loopback, with a simulated kubelet for
// nodes that are only objects. It starts with no nodes.
type Simulated struct {
	*Cluster

	kubelet    *simulatedKubelet
	nodesAdded atomic.Uint32
}

// RunSimulated starts a cluster, calls run, cleans up, and returns an exit code:
//
//	func TestMain(m *testing.M) {
//		os.Exit(cluster.RunSimulated(func(c *cluster.Simulated) int { kube = c; return m.Run() }))
//	}
func RunSimulated(run func(*Simulated) int) int {
	found, err := findTools()
	if err != nil {
		return exitCode(1, err)
	}
	dir, err := newWorkDir()
	if err != nil {
		return exitCode(1, err)
	}
	code, err := runSimulated(dir, found, run)
	return exitCode(code, errors.Join(err, dir.finish(code != 0)))
}

func runSimulated(dir workDir, found tools, run func(*Simulated) int) (int, error) {
	c := newCluster(dir, found, layout{
		address: loopback,
		apiServerFlags: []string{
			// A loopback address is not allowed as a Service's endpoint.
			"--endpoint-reconciler-type=none",
			// Only the node lifecycle controller would lift the taint that this adds.
			"--disable-admission-plugins=TaintNodesByCondition",
		},
		// No node sends heartbeats, so it would find them all dead.
		controllers: "*,-node-lifecycle-controller",
	})
	defer c.stop()
	ctx := context.Background()
	if err := c.startControlPlane(ctx); err != nil {
		return 1, err
	}
	kubelet, err := startSimulatedKubelet(ctx, c.restConfig(simulatedKubeletUser))
	if err != nil {
		return 1, err
	}
	defer kubelet.stop()
	return run(&Simulated{Cluster: c, kubelet: kubelet}), nil
}
