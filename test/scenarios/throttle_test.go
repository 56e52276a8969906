package scenarios

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

// comeBack is the API server's answer of that status, with a request to try again.
func comeBack(code int, reason string) *http.Response {
	body := fmt.Sprintf(`{"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": %q, "code": %d}`, reason, code)
	return &http.Response{
		StatusCode: code, Body: io.NopCloser(strings.NewReader(body)), Header: http.Header{"Retry-After": {"1"}, "Content-Type": {"application/json"}},
	}
}

func TestAClaimThatIsThrottledIsSentAgain(t *testing.T) {
	t.Parallel()
	r, c := up(t, 2)
	c = alone(r, c)
	c.onceOnStatus(func(*http.Request, func() (*http.Response, error)) (*http.Response, error) {
		return comeBack(http.StatusTooManyRequests, "TooManyRequests"), nil
	})
	server, err := c.try(t.Context(), &request{Key: "K"})
	r.must(err)
	r.mustHoldOnly("K", server)
}

func TestAClaimStoredBehindAServerErrorIsNotTakenForRefused(t *testing.T) {
	t.Parallel()
	r, c := up(t, 20)
	c = alone(r, c)
	c.delay(frozen)
	var attempts atomic.Int32
	c.intercept.Store(new(interceptor(func(request *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		switch attempts.Add(1) {
		case 1:
			_, _ = loseReply(request, send) // It gives no response.
			return comeBack(http.StatusInternalServerError, "ServerTimeout"), nil
		case 2:
			return nil, syscall.ECONNREFUSED
		default:
			return send()
		}
	})))
	server, err := c.try(t.Context(), &request{Key: "K"})
	r.must(err)
	r.mustHoldOnly("K", server)
}
