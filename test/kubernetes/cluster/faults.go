//go:build linux

package cluster

import (
	"context"
	"strings"
	"syscall"
)

// component is a part of the control plane that can be started again as it was.
type component struct {
	process *Process
	start   func(context.Context) error
}

func (c *component) restart(ctx context.Context) error {
	c.process.Stop(syscall.SIGKILL)
	return c.start(ctx)
}

// RestartEtcd kills etcd, and returns once it serves again.
func (c *Cluster) RestartEtcd(ctx context.Context) error { return c.etcd.restart(ctx) }

// RestartAPIServer kills the API server, and returns once it is ready again.
func (c *Cluster) RestartAPIServer(ctx context.Context) error { return c.apiServer.restart(ctx) }

// Signal sends a signal, and does not wait.
func (p *Process) Signal(signal syscall.Signal) error { return p.command.Process.Signal(signal) }

// KillContainer kills the container that has that ID in a Pod's status.
func (r *Real) KillContainer(ctx context.Context, id string) error {
	_, err := output(r.command(ctx, r.tools.debian("bin/ctr"),
		"--address="+containerdSocket, "--namespace=k8s.io", "tasks", "kill", "--signal=SIGKILL", strings.TrimPrefix(id, "containerd://")))
	return err
}
