//go:build linux

// Command bench measures Carrier against what the API server alone allows. Each measurement of a
// floor, and each of Carrier, gets a fresh control plane with simulated nodes.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
)

const baseServers = 1000

func main() {
	log.SetFlags(log.Ltime)
	runs := flag.Int("runs", 3, "how often to measure at 1,000 servers")
	largeRuns := flag.Int("large-runs", 3, "how often to measure at ten times the size")
	only := flag.String("only", "", "measure only the cases whose name holds this")
	flag.Parse()

	results := &results{}
	large := 10 * baseServers
	for _, group := range []struct {
		runs  int
		cases []benchCase
	}{
		{*runs, []benchCase{
			{"floor", baseServers, deploymentFloor(true)},
			{"carrier", baseServers, carrierInFull},
		}},
		{*largeRuns, []benchCase{
			{"floor-10x", large, deploymentFloor(false)},
			{"carrier-10x", large, carrierAtSize(1)},
			{"squads-10x", large, carrierAtSize(baseServers)},
		}},
	} {
		for run := range group.runs {
			for _, c := range group.cases {
				if !strings.Contains(c.name, *only) {
					continue
				}
				log.Printf("%s, run %d of %d", c.name, run+1, group.runs)
				if status := c.run(context.Background(), results); status != 0 {
					os.Exit(status)
				}
			}
		}
	}
	fmt.Print(results)
}
