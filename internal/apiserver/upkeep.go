package apiserver

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/storage"
)

// History is dropped by its size and not by its age. The API server's own five minutes can hold
// more than the quota, and never pass in a Carrier that restarts more often than that.
const (
	// upkeepPeriod is also the least history that stays, for watches and lists that are under way.
	upkeepPeriod = 5 * time.Second
	// slack is how much history, and how much empty space, is not worth any work.
	slack = 16 << 20
)

// keepUp compacts and defragments until ctx ends.
func (e *etcd) keepUp(ctx context.Context) {
	server := e.server.Server
	// needed is the size after the last compaction.
	var needed int64
	for ticks := time.Tick(upkeepPeriod); ; {
		revision := server.KV().Rev()
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		var err error
		// A large store may be mostly deleted objects, so it is also compacted once it is quiet.
		if used := server.Backend().SizeInUse(); used > needed+slack || used > 4*slack && revision == server.KV().Rev() {
			err = e.compact(ctx, revision)
			needed = server.Backend().SizeInUse()
		}
		if err == nil {
			err = e.reclaim(ctx)
		}
		if err != nil && ctx.Err() == nil {
			slog.Warn("cannot tidy the store", "error", err)
		}
	}
}

func (e *etcd) compact(ctx context.Context, revision int64) error {
	server := e.server.Server
	if revision <= server.KV().FirstRev() {
		return nil
	}
	if _, err := server.Compact(ctx, &pb.CompactionRequest{Revision: revision, Physical: true}); err != nil {
		return fmt.Errorf("compacting: %w", err)
	}
	return nil
}

// reclaim gives empty space back, and lets a store that had reached its quota take writes again.
func (e *etcd) reclaim(ctx context.Context) error {
	server := e.server.Server
	alarms := server.Alarms()
	// Defragmenting holds up every request while it copies what is in use.
	if size, used := server.Backend().Size(), server.Backend().SizeInUse(); size > 4*used+4*slack || len(alarms) > 0 && size > used+slack {
		if err := server.Defragment(); err != nil {
			return fmt.Errorf("defragmenting: %w", err)
		}
	}
	for _, alarm := range alarms {
		if alarm.Alarm == pb.AlarmType_NOSPACE && server.Backend().Size() < storage.DefaultQuotaBytes-slack {
			if _, err := server.Alarm(ctx, &pb.AlarmRequest{Action: pb.AlarmRequest_DEACTIVATE, MemberID: alarm.MemberID, Alarm: alarm.Alarm}); err != nil {
				return fmt.Errorf("lifting the alarm: %w", err)
			}
		}
	}
	return nil
}
