package script

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// ErrNoSlot means that no server was free.
var ErrNoSlot = errors.New("no slot is free")

// Matchmaker says how to reach the allocator.
type Matchmaker struct {
	Client     *http.Client
	URL, Token string
}

// Allocate asks once for a server with the label game=GAME, for a match on the map dunes.
func (m Matchmaker) Allocate(t testing.TB, namespace, game string) error {
	t.Helper()
	body := fmt.Sprintf(`{"namespace": %q, "selectors": ["game=%s"], "metadata": {"map": "dunes"}, "awaitAccept": true}`, namespace, game)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, m.URL+"/v1/allocations", strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+m.Token)
	response, err := m.Client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch reply, _ := io.ReadAll(response.Body); response.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusTooManyRequests:
		return ErrNoSlot
	default:
		return fmt.Errorf("%s: %s", response.Status, reply)
	}
}
