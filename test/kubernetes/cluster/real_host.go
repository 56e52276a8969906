//go:build linux

package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// privateDirs are the fixed paths that the node's programs write to.
var privateDirs = []string{"/run", "/var/log", "/var/lib/kubelet", "/var/lib/cni"}

// The kubelet sets these for the whole machine unless they already have these
// values, so it is shown files that do.
var maskedSysctls = map[string]string{
	"vm/overcommit_memory":      "1",
	"vm/panic_on_oom":           "0",
	"kernel/panic":              "10",
	"kernel/panic_on_oops":      "1",
	"kernel/keys/root_maxkeys":  "1000000",
	"kernel/keys/root_maxbytes": "25000000",
}

// prepareHost makes the fresh namespaces look like a machine for a node.
func prepareHost(ctx context.Context, dir workDir, found tools) error {
	// What follows would wreck a machine, so a stray variable must not lead here.
	if os.Getppid() != 1 || !exists(dir.logs()) {
		return fmt.Errorf("%s is set, but not by RunReal: unset it", isolatedVariable)
	}
	// containerd finds its shim and runc on PATH, as kube-proxy does iptables.
	path := []string{found.debian("bin"), found.debian("sbin"), os.Getenv("PATH"), "/usr/sbin", "/sbin"}
	if err := os.Setenv("PATH", strings.Join(path, ":")); err != nil {
		return fmt.Errorf("extending PATH: %w", err)
	}
	if err := syscall.Sethostname([]byte(NodeName)); err != nil {
		return fmt.Errorf("setting the host name: %w", err)
	}
	if err := remountCgroups(); err != nil {
		return err
	}
	if err := prepareMounts(dir); err != nil {
		return err
	}
	return prepareNetwork(ctx)
}

func prepareMounts(dir workDir) error {
	// unshare has cut the link to the machine's mounts, so this shares them
	// only with containers.
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_SHARED, ""); err != nil {
		return fmt.Errorf("sharing mounts with containers: %w", err)
	}
	for _, private := range privateDirs {
		if err := os.MkdirAll(private, 0o755); err != nil {
			return fmt.Errorf("making a mount point: %w", err)
		}
		if err := syscall.Mount("tmpfs", private, "tmpfs", 0, "mode=755"); err != nil {
			return fmt.Errorf("mounting a tmpfs on %s: %w", private, err)
		}
	}
	for name, value := range maskedSysctls {
		mask := filepath.Join("sysctls", name)
		if err := dir.write(map[string]string{mask: value + "\n"}); err != nil {
			return err
		}
		if err := syscall.Mount(dir.path(mask), filepath.Join("/proc/sys", name), "", syscall.MS_BIND, ""); err != nil {
			return fmt.Errorf("masking sysctl %s: %w", name, err)
		}
	}
	return nil
}

func prepareNetwork(ctx context.Context) error {
	for _, args := range []string{
		"link set lo up",
		"link add node0 type veth peer name node1",
		"address add " + NodeIP + "/24 dev node0",
		"link set node0 up",
		"link set node1 up",
		// It leads nowhere, but a ClusterIP needs a route before it is translated.
		"route add default dev node0",
	} {
		if _, err := output(exec.CommandContext(ctx, "ip", strings.Fields(args)...)); err != nil {
			return err
		}
	}
	return nil
}
