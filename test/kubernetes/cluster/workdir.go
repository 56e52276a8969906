//go:build linux

package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const logTailLines = 15

// workDir holds one cluster's configuration, data and logs.
type workDir string

func newWorkDir() (workDir, error) {
	dir, err := os.MkdirTemp("", "carrier-cluster-")
	if err != nil {
		return "", fmt.Errorf("making the cluster's directory: %w", err)
	}
	d := workDir(dir)
	if err := os.Mkdir(d.logs(), 0o700); err != nil {
		return "", fmt.Errorf("making the cluster's log directory: %w", err)
	}
	// Said now, because a test that panics leaves no chance to say it later.
	report("logs are in %s, and are kept on failure", d.logs())
	return d, nil
}

func (d workDir) path(elements ...string) string {
	return filepath.Join(append([]string{string(d)}, elements...)...)
}

func (d workDir) logs() string { return d.path("logs") }

func (d workDir) write(files map[string]string) error {
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(d.path(name)), 0o700); err != nil {
			return fmt.Errorf("making a directory for %s: %w", name, err)
		}
		if err := os.WriteFile(d.path(name), []byte(content), 0o600); err != nil {
			return fmt.Errorf("writing %s: %w", name, err)
		}
	}
	return nil
}

// finish removes the directory, all but the logs if the run failed.
func (d workDir) finish(failed bool) error {
	entries, err := os.ReadDir(string(d))
	if err != nil {
		return fmt.Errorf("listing the cluster's directory: %w", err)
	}
	for _, entry := range entries {
		path := d.path(entry.Name())
		if failed && path == d.logs() {
			report("logs are kept in %s", path)
			continue
		}
		if err := os.RemoveAll(path); err != nil {
			return fmt.Errorf("emptying the cluster's directory: %w", err)
		}
	}
	if failed {
		return nil
	}
	if err := os.Remove(string(d)); err != nil {
		return fmt.Errorf("removing the cluster's directory: %w", err)
	}
	return nil
}

// logTail quotes the end of a log for an error message.
func logTail(path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		return fmt.Sprintf("its log cannot be read: %v", err)
	}
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	lines = lines[max(0, len(lines)-logTailLines):]
	return fmt.Sprintf("%s ends:\n\t%s", path, strings.Join(lines, "\n\t"))
}

func report(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "cluster: "+format+"\n", args...)
}

// exitCode turns the rig's own error into a failure, at the edge.
func exitCode(code int, err error) int {
	if err != nil {
		report("%v", err)
		return max(code, 1)
	}
	return code
}
