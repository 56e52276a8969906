package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/carrier-gs/carrier/internal/cli"
)

func commandsPage() string {
	root := cli.Commands()
	root.InitDefaultCompletionCmd()
	var page strings.Builder
	page.WriteString("# Reference: commands and flags\n\n[The command line](cli.md) shows them in use. Every command takes these flags:\n")
	writeFlags(&page, root.PersistentFlags())
	for _, cmd := range root.Commands() {
		writeCommand(&page, cmd)
	}
	return page.String()
}

func writeCommand(page *strings.Builder, cmd *cobra.Command) {
	if cmd.Hidden {
		return
	}
	if cmd.Name() == "completion" { // The library's own pages are about where each shell keeps its files.
		page.WriteString("\n## carrier completion\n\n`carrier completion (bash | zsh | fish | powershell)`\n\nPrint the shell's completion script.\n")
		return
	}
	if cmd.HasSubCommands() {
		for _, child := range cmd.Commands() {
			writeCommand(page, child)
		}
		return
	}
	fmt.Fprintf(page, "\n## %s\n\n`%s %s`\n\n%s\n", cmd.CommandPath(), cmd.Parent().CommandPath(), cmd.Use, cmp.Or(cmd.Long, cmd.Short+"."))
	writeFlags(page, cmd.LocalFlags())
}

func writeFlags(page *strings.Builder, flags *pflag.FlagSet) {
	if !flags.HasAvailableFlags() {
		return
	}
	page.WriteString("\n" + row("Flag", "Default", "Meaning") + row("---", "---", "---"))
	flags.VisitAll(func(f *pflag.Flag) {
		name := code("--" + f.Name)
		if f.Shorthand != "" {
			name += ", " + code("-"+f.Shorthand)
		}
		// A map's entries come in any order.
		preset := strings.Split(strings.Trim(f.DefValue, "[]"), ",")
		if slices.Sort(preset); slices.Contains([]string{"false", "0", "0s"}, f.DefValue) {
			preset = nil
		}
		if !f.Hidden {
			page.WriteString(row(name, code(strings.Join(preset, ",")), f.Usage))
		}
	})
}
