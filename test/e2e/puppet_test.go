package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/carrier-gs/carrier/pkg/apis/carrier/v1alpha1"
	"github.com/carrier-gs/carrier/test/harness"
	"github.com/carrier-gs/carrier/test/harness/wait"
)

// puppetScript is a game that only shows its environment. The test makes its SDK calls for it, over plain HTTP.
const puppetScript = "env; echo started; exec sleep 600"

type puppet struct {
	t   *testing.T
	env map[string]string
}

func puppetOf(t *testing.T, c *harness.Carrier, gs *v1alpha1.GameServer) puppet {
	t.Helper()
	p := puppet{t, map[string]string{}}
	for line := range strings.Lines(awaitLog(t, c, gs, "started\n")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		p.env[name] = value
	}
	return p
}

func awaitLog(t *testing.T, c *harness.Carrier, gs *v1alpha1.GameServer, part string) (log string) {
	t.Helper()
	wait.For(t, "the log of "+gs.Name, func() error {
		text, err := os.ReadFile(c.Dir.GameLog(client.ObjectKeyFromObject(gs)))
		log = string(text)
		return errors.Join(err, has(log, part))
	})
	return log
}

func (p puppet) url(path string) string {
	return "http://127.0.0.1:" + p.env["CARRIER_SDK_HTTP_PORT"] + path
}

// call makes an SDK call that must succeed.
func (p puppet) call(method, path, body string) string {
	p.t.Helper()
	status, reply := fetch(p.t, http.DefaultClient, method, p.url(path), body)
	must(p.t, is(method+" "+path+" answered "+reply, status, http.StatusOK))
	return reply
}

func (p puppet) set(condition string) {
	p.t.Helper()
	p.call(http.MethodPut, "/condition", fmt.Sprintf(`{"key": %q, "value": "true"}`, condition))
}

func fetch(t *testing.T, caller *http.Client, method, url, body string) (status int, reply string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must(t, err)
	response, err := caller.Do(request)
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(text)
}
