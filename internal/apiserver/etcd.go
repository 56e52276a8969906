package apiserver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"go.etcd.io/etcd/server/v3/embed"
)

// socketLink, in etcd's directory, leads to the temporary directory of its socket.
const socketLink = "socket"

// etcd is a single member that only this process can reach.
type etcd struct {
	server   *embed.Etcd
	dir, url string

	stopUpkeep func()
	upkeep     sync.WaitGroup
}

func startEtcd(ctx context.Context, dir string) (_ *etcd, err error) {
	removeSocket(dir)
	// The data directory's path may be longer than a socket's can be. This one is ours alone (0700).
	socketDir, err := os.MkdirTemp("", "carrier-")
	if err != nil {
		return nil, err
	}
	socket := url.URL{Scheme: "unix", Path: filepath.Join(socketDir, "etcd")}
	e := &etcd{dir: dir, url: socket.String(), stopUpkeep: func() {}}
	defer func() {
		// etcd panics on some kinds of damage.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			e.close()
			_ = os.Remove(socketDir) // The link may be what failed.
			err = failure(dir, err)
		}
	}()
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Symlink(socketDir, filepath.Join(dir, socketLink))); err != nil {
		return nil, err
	}
	applied, err := inspect(dir)
	if err != nil {
		return nil, err
	}

	config := embed.NewConfig()
	config.Dir = dir
	config.ListenClientUrls, config.AdvertiseClientUrls = []url.URL{socket}, []url.URL{socket}
	config.ListenPeerUrls = nil
	config.EnableGRPCGateway = false
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(e.logger())
	// With nobody to wait for, the first election need not take a second.
	config.TickMs, config.ElectionMs = 20, 100
	// Each entry since the last snapshot is kept in memory, and replayed at the next start.
	config.SnapshotCount, config.SnapshotCatchUpEntries = 2000, 10
	config.MaxWalFiles = 2
	if e.server, err = embed.StartEtcd(config); err != nil {
		return nil, err
	}
	select {
	case <-e.server.Server.ReadyNotify():
		// It would take new writes for ones that it has already applied, and skip them.
		if e.server.Server.AppliedIndex() < applied {
			return nil, errors.New("its log has been cut short")
		}
		ctx, e.stopUpkeep = context.WithCancel(context.WithoutCancel(ctx))
		e.upkeep.Go(func() { e.keepUp(ctx) })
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
	e.stopUpkeep()
	e.upkeep.Wait()
	if e.server != nil {
		e.server.Close()
	}
	removeSocket(e.dir)
}

// removeSocket also tidies up after a crash. At worst a temporary directory stays.
func removeSocket(dir string) {
	link := filepath.Join(dir, socketLink)
	if socketDir, err := os.Readlink(link); err == nil {
		socket := filepath.Join(socketDir, "etcd")
		// In a copy of the data directory, the link may lead to the socket of a Carrier that runs.
		if conn, err := new(net.Dialer).DialContext(context.Background(), "unix", socket); err == nil {
			_ = conn.Close()
		} else {
			_ = errors.Join(os.Remove(socket), os.Remove(socketDir))
		}
	}
	_ = os.Remove(link)
}
