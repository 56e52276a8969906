//go:build linux

package cluster

import (
	"context"
	"fmt"
	"os"
)

const (
	// NodeName is the real cluster's one node.
	NodeName = "node"
	// NodeIP is where that node's host ports are.
	NodeIP = "10.200.0.1"
)

// Real is a one-node cluster that runs containers. The tests share the node's
// network, so they reach host ports, Pod IPs and ClusterIPs, and nothing
// beyond. There is no cluster DNS, and no registry.
type Real struct {
	*Cluster
}

// RunReal runs the test binary again inside fresh Linux namespaces. There it
// starts a cluster and calls run. It returns an exit code, and needs root:
//
//	func TestMain(m *testing.M) {
//		os.Exit(cluster.RunReal(func(c *cluster.Real) int { kube = c; return m.Run() }))
//	}
//
// Whatever TestMain does before the call therefore happens twice.
func RunReal(run func(*Real) int) int {
	found, err := findTools()
	if err != nil {
		return exitCode(1, err)
	}
	if dir := os.Getenv(isolatedVariable); dir != "" {
		return exitCode(runReal(workDir(dir), found, run))
	}
	return exitCode(runIsolated())
}

func runReal(dir workDir, found tools, run func(*Real) int) (int, error) {
	ctx := context.Background()
	if err := prepareHost(ctx, dir, found); err != nil {
		return 1, fmt.Errorf("preparing the node's namespaces: %w", err)
	}
	r := &Real{Cluster: newCluster(dir, found, layout{
		address: NodeIP,
		apiServerFlags: []string{
			"--enable-admission-plugins=NodeRestriction",
			// Nothing resolves the node's name.
			"--kubelet-preferred-address-types=InternalIP",
		},
		controllers: "*",
	})}
	defer r.stop()
	if err := r.startControlPlane(ctx); err != nil {
		return 1, err
	}
	if err := r.startNode(ctx); err != nil {
		return 1, err
	}
	return run(r), nil
}
