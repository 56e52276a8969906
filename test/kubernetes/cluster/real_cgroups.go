//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// The node gets a cgroup of its own and sees it as the root. So the kubelet can
// manage Pod cgroups, which resizing needs, without touching the machine's.
const (
	cgroupMount   = "/sys/fs/cgroup"
	cgroupPrefix  = "carrier-cluster-"
	cgroupTimeout = 30 * time.Second
)

// hierarchy is a mounted cgroup tree: one of several in version 1, or the only
// one in version 2.
type hierarchy struct {
	mountPoint, fsType string
	// controllers is empty in version 2.
	controllers string
	// own is this process's cgroup.
	own string
}

func cgroupHierarchies() ([]hierarchy, error) {
	mounts, mountsErr := os.ReadFile("/proc/self/mounts")
	memberships, membershipsErr := os.ReadFile("/proc/self/cgroup")
	if err := errors.Join(mountsErr, membershipsErr); err != nil {
		return nil, fmt.Errorf("listing cgroup hierarchies: %w", err)
	}
	var found []hierarchy
	for mount := range strings.Lines(string(mounts)) {
		fields := strings.Fields(mount)
		mountPoint, fsType, options := fields[1], fields[2], strings.Split(fields[3], ",")
		if !strings.HasPrefix(mountPoint, cgroupMount) {
			continue
		}
		for membership := range strings.Lines(string(memberships)) {
			parts := strings.SplitN(strings.TrimSpace(membership), ":", 3)
			controllers, own := parts[1], parts[2]
			first, _, _ := strings.Cut(controllers, ",")
			if fsType == "cgroup2" && controllers == "" || fsType == "cgroup" && slices.Contains(options, first) {
				found = append(found, hierarchy{mountPoint: mountPoint, fsType: fsType, controllers: controllers, own: own})
			}
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("listing cgroup hierarchies: none is mounted at %s", cgroupMount)
	}
	return found, nil
}

func (h hierarchy) isOnlyVersion2() bool { return h.fsType == "cgroup2" && h.mountPoint == cgroupMount }

// createCgroups returns the directories that it made, even with an error.
func createCgroups() ([]string, error) {
	hierarchies, err := cgroupHierarchies()
	if err != nil {
		return nil, err
	}
	var made []string
	for _, h := range hierarchies {
		// Below our own cgroup, the limits set on this process still hold. In
		// version 2, a cgroup that has processes cannot pass controllers down.
		parent := filepath.Join(h.mountPoint, h.own)
		if h.isOnlyVersion2() {
			parent = h.mountPoint
		}
		removeAbandonedCgroups(parent)
		dir := filepath.Join(parent, cgroupPrefix+strconv.Itoa(os.Getpid()))
		if err := os.Mkdir(dir, 0o755); err != nil {
			return made, fmt.Errorf("making the node's cgroup: %w", err)
		}
		made = append(made, dir)
		if slices.Contains(strings.Split(h.controllers, ","), "cpuset") {
			if err := inheritCPUSet(parent, dir); err != nil {
				return made, err
			}
		}
	}
	return made, nil
}

// In version 1 a new cpuset is empty, and no process can join it.
func inheritCPUSet(parent, dir string) error {
	for _, file := range []string{"cpuset.cpus", "cpuset.mems"} {
		value, err := os.ReadFile(filepath.Join(parent, file))
		if err != nil {
			return fmt.Errorf("reading the parent cpuset: %w", err)
		}
		if err := os.WriteFile(filepath.Join(dir, file), value, 0o600); err != nil {
			return fmt.Errorf("filling the node's cpuset: %w", err)
		}
	}
	return nil
}

// remountCgroups, run inside the cgroup namespace, swaps the inherited mounts,
// which show the whole machine, for ones that show only the node's cgroup.
func remountCgroups() error {
	hierarchies, err := cgroupHierarchies()
	if err != nil {
		return err
	}
	for _, h := range hierarchies {
		if err := syscall.Unmount(h.mountPoint, syscall.MNT_DETACH); err != nil {
			return fmt.Errorf("unmounting %s: %w", h.mountPoint, err)
		}
		if err := syscall.Mount(h.fsType, h.mountPoint, h.fsType, 0, h.controllers); err != nil {
			return fmt.Errorf("mounting %s: %w", h.mountPoint, err)
		}
		if h.isOnlyVersion2() {
			return vacateRootCgroup()
		}
	}
	return nil
}

// vacateRootCgroup lets the kubelet pass version 2 controllers down to Pods.
func vacateRootCgroup() error {
	leaf := filepath.Join(cgroupMount, "node")
	if err := os.Mkdir(leaf, 0o755); err != nil {
		return fmt.Errorf("making a cgroup for the node's own processes: %w", err)
	}
	processes, err := os.ReadFile(filepath.Join(cgroupMount, "cgroup.procs"))
	if err != nil {
		return fmt.Errorf("listing the node's own processes: %w", err)
	}
	for pid := range strings.FieldsSeq(string(processes)) {
		if err := os.WriteFile(filepath.Join(leaf, "cgroup.procs"), []byte(pid), 0o600); err != nil {
			return fmt.Errorf("moving process %s out of the root cgroup: %w", pid, err)
		}
	}
	return nil
}

// removeCgroups waits out processes that the kernel is still killing.
func removeCgroups(dirs []string) error {
	var last error
	err := wait.PollUntilContextTimeout(context.Background(), pollInterval, cgroupTimeout, true, func(context.Context) (bool, error) {
		last = nil
		for _, dir := range dirs {
			last = errors.Join(last, removeCgroupTree(dir))
		}
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("removing the node's cgroups: %w", errors.Join(err, last))
	}
	return nil
}

// removeAbandonedCgroups clears up after runs that ended with SIGKILL.
func removeAbandonedCgroups(parent string) {
	entries, _ := os.ReadDir(parent) // Making the new cgroup reports a bad parent.
	for _, entry := range entries {
		pid, ours := strings.CutPrefix(entry.Name(), cgroupPrefix)
		if ours && (pid == strconv.Itoa(os.Getpid()) || !exists("/proc/"+pid)) {
			_ = removeCgroupTree(filepath.Join(parent, entry.Name())) // An empty leftover harms no test.
		}
	}
}

// A cgroup's files cannot be removed: they go with its directory.
func removeCgroupTree(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("listing a cgroup: %w", err)
	}
	for _, entry := range entries {
		if entry.IsDir() {
			if err := removeCgroupTree(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	if err := syscall.Rmdir(dir); err != nil {
		return fmt.Errorf("removing cgroup %s: %w", dir, err)
	}
	return nil
}
