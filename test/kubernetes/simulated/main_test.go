//go:build kubernetes

// Package simulated tests Carrier on a real control plane, with nodes that are only objects.
// Its replicas run as processes, and are held to the chart's RBAC.
package simulated

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	kwait "k8s.io/apimachinery/pkg/util/wait"

	"github.com/carrier-gs/carrier/test/kubernetes/cluster"
	"github.com/carrier-gs/carrier/test/kubernetes/space"
)

const (
	minPort, maxPort = 10000, 10999
	quietGrace       = 3 * time.Second
	// installationTaint is tolerated by every game Pod, through the installation's default.
	installationTaint = "installation"
)

var (
	kube     *cluster.Simulated
	replicas [2]*replica
)

// replica is one `carrier controller`.
type replica struct {
	*cluster.Process

	// address takes gRPC and HTTPS, and health plain HTTP.
	address, health string
}

func TestMain(m *testing.M) {
	os.Exit(cluster.RunSimulated(func(c *cluster.Simulated) int {
		kube = c
		if err := install(context.Background()); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		return m.Run()
	}))
}

func install(ctx context.Context) error {
	// These tests mostly wait.
	if err := errors.Join(flag.Set("test.parallel", "6"), space.Install(ctx, kube.Cluster, "--set", "replicas=0")); err != nil {
		return err
	}
	for i := range replicas {
		free, err := cluster.FreePorts(ctx, 2)
		if err != nil {
			return err
		}
		replicas[i] = &replica{address: "127.0.0.1:" + free[0], health: "127.0.0.1:" + free[1]}
		if err := replicas[i].start(ctx); err != nil {
			return err
		}
	}
	return kube.RestartControllerManager(ctx)
}

// start returns once the replica is ready. It uses OCGI Carrier's flags where there are any.
func (r *replica) start(ctx context.Context, flags ...string) error {
	kubeconfig, err := kube.ServiceAccountKubeconfig(ctx, space.System, "carrier")
	if err != nil {
		return err
	}
	r.Process, err = kube.StartProcess("carrier", filepath.Join(kube.Root, "bin", "carrier"), append([]string{"controller",
		"--kubeconfig-path", kubeconfig, "--listen", r.address, "--health-listen", r.health,
		"--min-port", fmt.Sprint(minPort), "--max-port", fmt.Sprint(maxPort), "--qps=1000", "--burst=1000", "--resync=5s",
		"--election-name=carrier-controller", "--election-namespace", space.System, "--election-resource-lock=leases",
		"--quiet-node-grace", quietGrace.String(), "--pod-scheduling-config", "tolerations: [{operator: Exists, key: " + installationTaint + "}]",
	}, flags...)...)
	if err != nil {
		return err
	}
	err = kwait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+r.health+"/readyz", nil)
		if err != nil {
			return false, err
		}
		response, err := http.DefaultClient.Do(request)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for carrier, which logs to %s: %w", r.LogFile, err)
	}
	return nil
}
