// Command carrier runs dedicated game servers, and is the command line for them.
package main

import (
	"context"
	"os"

	"github.com/carrier-gs/carrier/internal/cli"
)

func main() {
	os.Exit(cli.Main(context.Background()))
}
