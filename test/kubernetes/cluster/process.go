//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// Generous, because tests often share a small machine with a build.
	startTimeout = 2 * time.Minute
	pollInterval = 50 * time.Millisecond
)

// Process is a program that runs no longer than its cluster.
type Process struct {
	// LogFile collects the program's standard output and error.
	LogFile string

	name    string
	command *exec.Cmd
	exited  chan struct{}
}

// StartProcess runs a program in the background, with KUBECONFIG set for the
// administrator. Its output is added to <name>.log among the cluster's logs.
func (c *Cluster) StartProcess(name, program string, args ...string) (*Process, error) {
	p := &Process{
		LogFile: filepath.Join(c.dir.logs(), name+".log"),
		name:    name,
		command: c.command(context.Background(), program, args...),
		exited:  make(chan struct{}),
	}
	log, err := os.OpenFile(p.LogFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("opening the log of %s: %w", name, err)
	}
	defer func() { _ = log.Close() }() // The child has its own copy.
	p.command.Stdout, p.command.Stderr = log, log
	if err := p.command.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	go func() {
		_ = p.command.Wait() // The outcome stays in ProcessState.
		close(p.exited)
	}()

	c.mu.Lock()
	defer c.mu.Unlock()
	c.processes = append(c.processes, p)
	return p, nil
}

// Stop sends a signal and waits for the program to exit.
func (p *Process) Stop(signal syscall.Signal) {
	_ = p.command.Process.Signal(signal) // It fails only if the program is already gone.
	<-p.exited
}

// PID is the program's process id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Exited is closed once the program has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// await polls until check passes, and gives up early if the program dies.
func (p *Process) await(ctx context.Context, check func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, pollInterval, startTimeout, true, func(ctx context.Context) (bool, error) {
		select {
		case <-p.exited:
			return false, fmt.Errorf("it ended with %s", p.command.ProcessState)
		default:
			last = check(ctx)
			return last == nil, nil
		}
	})
	if err != nil {
		return fmt.Errorf("waiting for %s: %w\n%s", p.name, errors.Join(err, last), logTail(p.LogFile))
	}
	return nil
}
