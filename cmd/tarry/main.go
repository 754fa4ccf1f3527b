// Command tarry checks and runs Tarry programs, and looks after their saved runs.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// The exit statuses.
const (
	exitOK      = 0
	exitRefused = 1 // the program or its input was refused, or the run did not succeed
	exitUsage   = 2
)

func main() { os.Exit(execute(newConsole(os.Stdin, os.Stdout, os.Stderr), os.Args[1:])) }

func newRootCommand(c *console) *cobra.Command {
	root := &cobra.Command{
		Use:   "tarry",
		Short: "Run programs in a pure subset of OCaml: bounded, fast, and durable if they wait",

		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		root.Version = build.Main.Version
	}
	cobra.EnableCommandSorting = false // so that the everyday commands come first
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
			offerCompletions(command)
			root.AddCommand(command)
		}
	}
	section("Programs:", newRunCommand(c), newCheckCommand(c), newTestCommand(c), newReplCommand(c), newDocCommand(c))
	section("Saved runs:", newRunsCommand(c), newShowCommand(c), newResumeCommand(c), newSignalCommand(c),
		newCancelCommand(c), newUpgradeCommand(c), newVarCommand(c), newPruneCommand(c), newServeCommand(c))
	section("Going further:", newVerifyCommand(c), newProveCommand(c), newSpecializeCommand(c))
	section("Toolkits:", newFaustCommand(c), newLambdaCommand(c), newTheoryCommand(c))
	return root
}

// A usageError is a mistake in the command line that only the command itself could see.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// errReported is a failure that the command has already explained.
var errReported = errors.New("reported")

func execute(c *console, words []string) int {
	root := newRootCommand(c)
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	root.SetArgs(shieldNegatives(root, words))
	parsed := false
	root.PersistentPreRun = func(_ *cobra.Command, args []string) {
		parsed = true
		for i := range args {
			args[i] = strings.TrimPrefix(args[i], shield)
		}
	}

	command, err := root.ExecuteC()
	if flushing := c.stdout.Flush(); err == nil && flushing != nil {
		err = fmt.Errorf("printing: %w", flushing)
	}
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return exitOK
	case misused || !parsed:
		c.report(withHint(errors.New(strings.TrimSpace(err.Error())), "See `%s --help`.", command.CommandPath()))
		return exitUsage
	case !errors.Is(err, errReported):
		c.report(err)
	}
	return exitRefused
}

// shield goes before a negative number, which would otherwise be read as a flag. No real argument can hold it.
const shield = "\x00"

func shieldNegatives(root *cobra.Command, words []string) []string {
	shielded := append([]string{}, words...)
	command, _, _ := root.Find(words)
	for i := 0; i < len(words); i++ {
		if name, isFlag := strings.CutPrefix(words[i], "--"); isFlag {
			if flag := command.Flags().Lookup(name); flag != nil && flag.NoOptDefVal == "" {
				i++ // its value
			}
		} else if w := words[i]; command != root && len(w) > 1 && w[0] == '-' && strings.Contains("0123456789.", w[1:2]) {
			shielded[i] = shield + w
		}
	}
	return shielded
}

// needs checks the number of a command's arguments, and names the first that is missing. A name in brackets may be left
// out, and a last name that ends in "..." stands for any number.
func needs(names ...string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		open := len(names) > 0 && strings.HasSuffix(names[len(names)-1], "...")
		if n := len(args); n < len(names) && names[n][0] != '[' && !strings.HasSuffix(names[n], "...") {
			return fmt.Errorf("`%s` needs its %s", command.CommandPath(), names[n])
		}
		if len(args) > len(names) && !open {
			return fmt.Errorf("`%s` has no use for %q", command.CommandPath(), strings.TrimPrefix(args[len(names)], shield))
		}
		return nil
	}
}
