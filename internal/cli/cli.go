// Package cli is the carrier command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/carrier-gs/carrier/internal/build"
)

// exitError ends the program with a status other than 1.
type exitError struct {
	error
	status int
}

// Main runs the command line, and returns the exit status.
func Main(ctx context.Context) int {
	t := &target{}
	root := &cobra.Command{
		Use:           "carrier",
		Short:         "Run dedicated game servers, and scale and update them without dropping a player",
		Version:       build.Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w: see `%s --help`", err, cmd.CommandPath())
	})
	t.addFlags(root.PersistentFlags())
	root.AddCommand(
		upCommand(t), downCommand(t), controllerCommand(t),
		applyCommand(t), getCommand(t), scaleCommand(t), deleteCommand(t), logsCommand(t), rolloutCommand(t),
		&cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs, Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintln(cmd.OutOrStdout(), "carrier version", build.Version)
		}},
	)
	setUpLogs()

	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if errors.Is(err, syscall.ECONNREFUSED) && t.dir != "" {
		err = fmt.Errorf("nothing is running in %s: start it with `carrier up`", t.dir)
	}
	fmt.Fprintln(os.Stderr, "error:", err)
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.status
	}
	return 1
}
