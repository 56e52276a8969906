package harness

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Root is the checkout's directory.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..")
}

// Binary is the path of carrier, carrier-agent or carrier-demo, built from the checkout.
func Binary(t testing.TB, name string) string {
	t.Helper()
	dir, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, name)
}

// build keeps to one directory, so that the test packages share it and nothing is linked twice.
var build = sync.OnceValues(func() (string, error) {
	// The result cache of `go test` knows only of the sources that a test imports or looks at.
	for _, sources := range []string{"go.mod", "cmd", "internal", "pkg"} {
		if err := filepath.WalkDir(filepath.Join(Root(), sources), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return "", err
		}
	}
	dir := filepath.Join(Root(), ".cache", "test-bin")
	lock := flock.New(dir + ".lock")
	if err := errors.Join(os.MkdirAll(dir, 0o755), lock.Lock()); err != nil {
		return "", err
	}
	defer lock.Close()
	cmd := exec.CommandContext(context.Background(), "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", dir+"/", "./cmd/...")
	cmd.Dir = Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the programs: %w\n%s", err, output)
	}
	return dir, nil
})
