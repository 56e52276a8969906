package agent

import (
	"context"
	"time"

	"github.com/carrier-gs/carrier/internal/pb/agentpb"
)

// A report that cannot be delivered in this time is thought over: the game may be back by then.
const reportTimeout = time.Second

func (a *agent) Beat() {
	select {
	case a.beats <- struct{}{}:
	default:
	}
}

// watchHeartbeat reports a game that has gone silent. Beats never leave the agent.
func (a *agent) watchHeartbeat(ctx context.Context) {
	var silentSince time.Time // Zero while no heartbeat is due.
	var restarts int32
	for {
		snapshot, changed := a.peek()
		due := snapshot.GetHeartbeat()
		var overdue <-chan time.Time
		if due == nil || snapshot.GetRestarts() != restarts {
			silentSince, restarts = time.Time{}, snapshot.GetRestarts()
		}
		if due != nil {
			if silentSince.IsZero() {
				silentSince = time.Now().Add(time.Duration(due.GetInitialDelaySeconds()) * time.Second)
			}
			overdue = time.After(time.Until(silentSince.Add(time.Duration(due.GetTimeoutSeconds()) * time.Second)))
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-a.beats:
			if now := time.Now(); due != nil && now.After(silentSince) {
				silentSince = now
			}
		case <-overdue:
			if len(a.beats) == 0 {
				a.reportSilence(ctx, restarts)
			}
		}
	}
}

func (a *agent) reportSilence(ctx context.Context, restarts int32) {
	ctx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	// Whatever comes of it, the next snapshot says whether there is still something to report.
	_ = a.write(ctx, &agentpb.ConnectRequest{Change: &agentpb.ConnectRequest_HeartbeatMissed{HeartbeatMissed: &agentpb.HeartbeatMissed{Restarts: restarts}}})
	<-ctx.Done()
}
