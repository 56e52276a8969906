package store

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestWriteWaitsForAPlaceButNotLongBehindOneThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		paced, began := WithPace(t.Context(), make(Pace, 1)), time.Now()
		after := func(want time.Duration, what string) {
			t.Helper()
			if got := time.Since(began); got != want {
				t.Fatalf("%s went after %s, not %s", what, got, want)
			}
		}
		time.AfterFunc(time.Millisecond, keepPace(paced))
		keepPace(t.Context())()
		after(0, "an allocation")
		hung := keepPace(paced)
		after(time.Millisecond, "the second write")
		keepPace(paced)
		after(time.Millisecond+slowWrite, "the write behind one that hangs")
		hung()
		keepPace(paced)()
		after(time.Millisecond+2*slowWrite, "the write after the late answer")
	})
}
