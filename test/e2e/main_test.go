// Package e2e drives the built programs in standalone, with real games and players.
package e2e

import (
	"log"
	"os"
	"testing"

	"github.com/carrier-gs/carrier/test/harness"
)

// privateVariable is in Carrier's environment, as a credential might be.
const privateVariable = "OPERATORS_SECRET"

func TestMain(m *testing.M) {
	if err := os.Setenv(privateVariable, "set"); err != nil {
		log.Fatal(err)
	}
	harness.Main(m)
}
