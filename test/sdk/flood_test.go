package sdk

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/carrier-gs/carrier/internal/pb/sdkpb"
	"github.com/carrier-gs/carrier/test/harness"
	"github.com/carrier-gs/carrier/test/harness/wait"
)

func TestGameThatFloodsTheSDKIsHeldToItsRateAndNoOtherIs(t *testing.T) {
	t.Parallel()
	const perSecond, burst = 50, 200
	flooder, neighbour := start(t, harness.Shared(t)), start(t, harness.Shared(t))
	flooding, stop := context.WithCancel(t.Context())
	var flood sync.WaitGroup
	defer flood.Wait()
	defer stop()
	var sent, stored atomic.Int64
	began := time.Now()
	for range 200 {
		flood.Go(func() {
			for flooding.Err() == nil {
				if _, err := flooder.rpc.SetLabel(flooding, &sdkpb.KeyValue{Key: "n", Value: fmt.Sprint(sent.Add(1))}); err == nil {
					stored.Add(1)
				}
			}
		})
	}
	wait.For(t, "the flood to be well past its burst", func() error {
		if n := stored.Load(); n < 2*burst {
			return fmt.Errorf("%d writes are stored", n)
		}
		return nil
	})

	// In one queue with the flood, each of these would wait for 200 others.
	before := stored.Load()
	for i := range 5 {
		neighbour.sdk.ok("PUT /metadata/label", pair("n", fmt.Sprint(i)))
	}
	neighbour.allocate(`"key": "match"`)
	after := stored.Load()
	equal(t, fmt.Sprint("the neighbour waited for fewer than 200, namely ", after-before), after-before < 200, true)
	equal(t, fmt.Sprint(after, " writes are within the rate"), float64(after) <= burst+perSecond*time.Since(began).Seconds(), true)
}
