//go:build linux

package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
)

var profileDir = flag.String("profiles", "", "a directory for profiles of Carrier and the API server during a bring-up and allocations; taking them costs time")

// profile saves one of /debug/pprof from a server, if profiles are wanted.
func (c *carrier) profile(ctx context.Context, client *http.Client, server, name, route string) {
	if *profileDir == "" {
		return
	}
	err := func() error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, server+"/debug/pprof/"+route, nil)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return errors.Join(err, os.WriteFile(filepath.Join(*profileDir, c.name+"-"+name+".pprof"), body, 0o644))
	}()
	if err != nil {
		log.Printf("taking the profile %s: %v", name, err)
	}
}
