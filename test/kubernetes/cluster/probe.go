//go:build linux

package cluster

import (
	"context"
	"fmt"
	"net"
	"net/http"
)

// FreePorts holds each port until it has them all, so that they differ.
func FreePorts(ctx context.Context, count int) ([]string, error) {
	var ports []string
	for range count {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(loopback, "0"))
		if err != nil {
			return nil, fmt.Errorf("finding a free port: %w", err)
		}
		defer func() { _ = listener.Close() }()
		_, port, err := net.SplitHostPort(listener.Addr().String())
		if err != nil {
			return nil, fmt.Errorf("reading a free port's number: %w", err)
		}
		ports = append(ports, port)
	}
	return ports, nil
}

func healthy(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return fmt.Errorf("making a health check: %w", err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("checking health: %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("checking health: %s answered %s", url, response.Status)
	}
	return nil
}

// reachable gives up quickly, since a packet that no rule matches yet is lost.
func reachable(ctx context.Context, address string) error {
	connection, err := (&net.Dialer{Timeout: 4 * pollInterval}).DialContext(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("connecting: %w", err)
	}
	_ = connection.Close() // Nothing was sent.
	return nil
}
