package apiserver

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
)

// etcd is a single member that only this process can reach.
type etcd struct {
	server    *embed.Etcd
	socketDir string
	url       string
}

func startEtcd(ctx context.Context, dir string) (_ *etcd, err error) {
	// The data directory's path may be longer than a socket's can be. This one is ours alone (0700).
	socketDir, err := os.MkdirTemp("", "carrier-")
	if err != nil {
		return nil, err
	}
	socket := url.URL{Scheme: "unix", Path: filepath.Join(socketDir, "etcd")}
	e := &etcd{socketDir: socketDir, url: socket.String()}
	defer func() {
		// etcd panics on some kinds of damage.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			e.close()
			err = fmt.Errorf("opening the store in %s: %w", dir, err)
		}
	}()

	config := embed.NewConfig()
	config.Dir = dir
	config.ListenClientUrls, config.AdvertiseClientUrls = []url.URL{socket}, []url.URL{socket}
	config.ListenPeerUrls = nil
	config.EnableGRPCGateway = false
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	// With nobody to wait for, the first election need not take a second.
	config.TickMs, config.ElectionMs = 20, 100
	// Each entry since the last snapshot is kept in memory, and replayed at the next start.
	config.SnapshotCount, config.SnapshotCatchUpEntries = 2000, 10
	if e.server, err = embed.StartEtcd(config); err != nil {
		return nil, err
	}
	select {
	case <-e.server.Server.ReadyNotify():
		return e, nil
	case err := <-e.server.Err():
		return nil, err
	case <-time.After(time.Minute):
		return nil, errors.New("it did not become ready in a minute")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (e *etcd) close() {
	if e.server != nil {
		e.server.Close()
	}
	_ = os.RemoveAll(e.socketDir) // At worst an empty temporary directory stays.
}
