//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
)

// isolatedVariable gives the inner run its directory, and tells it that it is
// the inner run.
const isolatedVariable = "CARRIER_TEST_CLUSTER_DIR"

// isolate joins the cgroups first, because they become the root of the new
// cgroup namespace. The inner shell stays as process 1 to reap containerd's
// shims, and when it ends the kernel kills all that is left.
const isolate = `set -e
printf '%s\n' "$CGROUPS" | while read -r cgroup; do echo $$ >"$cgroup/cgroup.procs"; done
exec unshare --cgroup --ipc --mount --net --pid --uts --fork --mount-proc --kill-child sh -c '"$@"; exit $?' init "$@"
`

// runIsolated runs this program again in namespaces of its own, and stays
// outside to clean up however that ends. Processes, mounts and firewall rules
// end with the namespaces, which leaves the cgroups and the directory.
func runIsolated() (code int, err error) {
	if os.Geteuid() != 0 {
		return 1, errors.New("a real kubelet needs root")
	}
	self, err := os.Executable()
	if err != nil {
		return 1, fmt.Errorf("finding the test binary: %w", err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()

	dir, err := newWorkDir()
	if err != nil {
		return 1, err
	}
	defer func() { err = errors.Join(err, dir.finish(code != 0)) }()

	cgroups, err := createCgroups()
	defer func() { err = errors.Join(err, removeCgroups(cgroups)) }()
	if err != nil {
		return 1, err
	}

	command := exec.CommandContext(ctx, "sh", append([]string{"-c", isolate, "isolate", self}, os.Args[1:]...)...)
	command.Env = append(os.Environ(), isolatedVariable+"="+string(dir), "CGROUPS="+strings.Join(cgroups, "\n"))
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	err = command.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exit.ExitCode(), nil
	}
	if err != nil {
		return 1, fmt.Errorf("running the tests under unshare: %w", err)
	}
	return 0, nil
}
