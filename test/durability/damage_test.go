package durability

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/carrier-gs/carrier/test/harness"
)

func TestDamagedFileIsRefusedByNameAndCostsNoPlayer(t *testing.T) {
	t.Parallel()
	c := harness.Up(t)
	busy, _ := arena(t, c)
	c.Join(busy)
	c.Process.Signal(syscall.SIGTERM)
	c.Process.Wait(t)

	database := filepath.Join(c.Dir.Store(), "member", "snap", "db")
	logs, err := filepath.Glob(filepath.Join(c.Dir.Store(), "member", "wal", "*.wal"))
	must(t, err)
	noise := func(text []byte) []byte { return bytes.Repeat([]byte("?"), len(text)) }
	spoilObjects := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte(`"kind":`), []byte("\x00kind\x00:")) }
	cutTo := func(n int) func([]byte) []byte { return func(text []byte) []byte { return text[:n] } }
	const storeAdvice = "carrier restore"
	for _, damage := range []struct {
		name, file string
		// spoil is nil to remove the file.
		spoil func([]byte) []byte
		says  string
	}{
		{"a database of noise", database, noise, storeAdvice},
		{"a database cut short", database, cutTo(5 << 12), storeAdvice},
		{"objects spoilt in the database", database, spoilObjects, storeAdvice},
		{"a log of noise", logs[0], noise, storeAdvice},
		{"objects spoilt in the log", logs[0], spoilObjects, storeAdvice},
		{"a log cut short", logs[0], cutTo(4 << 10), storeAdvice},
		{"no log", logs[0], nil, storeAdvice},
		{"a game's record", c.Dir.Path("games", string(busy.UID), "game.json"), noise, "cannot be read"},
		{"the certificate", c.Dir.Path("tls.pem"), noise, "tls.pem is damaged"},
		{"an empty token", c.Dir.Token(), cutTo(0), "token is empty"},
		{"a later format", c.Dir.Path("format"), func([]byte) []byte { return []byte("2\n") }, "reads only format 1"},
	} {
		t.Log(damage.name)
		whole := filepath.Join(t.TempDir(), "whole")
		must(t, os.CopyFS(whole, os.DirFS(c.Dir.Store())))
		text, err := os.ReadFile(damage.file)
		must(t, err)
		if damage.spoil == nil {
			must(t, os.Remove(damage.file))
		} else {
			must(t, os.WriteFile(damage.file, damage.spoil(text), 0o600))
		}
		refused(t, c.Launch().Wait(t), string(c.Dir), damage.says)
		must(t, errors.Join(os.WriteFile(damage.file, text, 0o600), os.RemoveAll(c.Dir.Store()), os.Rename(whole, c.Dir.Store())))
	}

	// The database is only a digest of the log, as long as that goes back to the start.
	must(t, os.Remove(database))
	c.Start()
	c.AwaitReady("arena", 2)
	if must(t, c.Get(busy)); len(busy.Status.Allocations) != 1 {
		t.Errorf("the match is lost: %+v", busy.Status)
	}
}
