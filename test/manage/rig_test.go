// Package manage tests the management API and the demo, on a real standalone.
package manage

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/carrier-gs/carrier/internal/pb/carrierpb"
	"github.com/carrier-gs/carrier/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// operator calls the API of a Carrier.
type operator struct {
	*harness.Carrier
	carrierpb.SquadsClient

	t    *testing.T
	conn *grpc.ClientConn
	// ctx bears the token.
	ctx context.Context
}

func newOperator(t *testing.T, c *harness.Carrier) *operator {
	t.Helper()
	conn, err := grpc.NewClient(c.Address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	must(t, err)
	t.Cleanup(func() { must(t, conn.Close()) })
	return &operator{Carrier: c, SquadsClient: carrierpb.NewSquadsClient(conn), t: t, conn: conn, ctx: metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+c.Token)}
}

func shared(t *testing.T) *operator {
	t.Helper()
	t.Parallel()
	return newOperator(t, harness.Shared(t))
}

// expect sends a request such as "GET /v1/squads", in which ~ is the route of the namespace, and checks
// the answer's status and a part of its body.
func (o *operator) expect(route, body string, status int, part string) {
	o.t.Helper()
	method, path, _ := strings.Cut(strings.Replace(route, "~", "/v1/namespaces/"+o.Namespace, 1), " ")
	request, err := http.NewRequestWithContext(o.t.Context(), method, "http://"+o.Address+path, strings.NewReader(body))
	must(o.t, err)
	request.Header.Set("Authorization", "Bearer "+o.Token)
	response, err := http.DefaultClient.Do(request)
	must(o.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(o.t, err)
	// The JSON encoder varies its spaces on purpose.
	squeeze := strings.NewReplacer(" ", "").Replace
	if response.StatusCode != status || !strings.Contains(squeeze(string(text)), squeeze(part)) {
		o.t.Errorf("%s %s: got %d %s, want %d with %s", route, body, response.StatusCode, text, status, part)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
