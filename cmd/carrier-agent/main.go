// Command carrier-agent runs beside one game and serves it the SDK. Carrier starts it.
package main

import (
	"context"
	"log"
	"os"
	"runtime/debug"

	"github.com/carrier-gs/carrier/internal/agent/supervisor"
)

func main() {
	log.SetPrefix("carrier-agent: ")
	// Left alone, the heap grows to 4 MiB before its first collection.
	debug.SetGCPercent(25)
	if len(os.Args) != 2 || os.Args[1] != "supervise" {
		log.Fatal("Carrier starts this program beside each game; it is not run by hand")
	}
	if err := supervisor.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
}
