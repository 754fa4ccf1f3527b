package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/state"
)

func newSpecializeCommand(c *console) *cobra.Command {
	source := sourceFlags{stdin: c.stdin}
	command := &cobra.Command{
		Use:   "specialize FILE --static NAME=ARG...",
		Short: "Fix some of an entry's parameters, and print the program that is left",
		Long: `Fix some of an entry's parameters, do all the work that depends on them alone, and
print the program that is left. Given an interpreter and its rules, that is the
rules, compiled. run and check take --static too.`,
		Example: "  tarry specialize rules.ml --static rule=@rule.json > compiled.ml",
		Args:    needs("FILE"),
		RunE: func(command *cobra.Command, args []string) error {
			if len(source.static) == 0 {
				return usagef("`tarry specialize` needs --static NAME=ARG")
			}
			src, err := readSource(args[0])
			if err != nil {
				return err
			}
			result, err := source.compile(command.Context(), args[0], src, compile.Options{})
			if err != nil {
				return err
			}
			c.show(result.Warnings)
			_, err = c.stdout.WriteString(result.Program.Print())
			return err
		},
	}
	source.registerEntry(command.Flags())
	return command
}

// specialize compiles the entry alone, with the parameters that --static names fixed.
func (f *sourceFlags) specialize(
	ctx context.Context, path string, src []byte, options compile.Options,
) (*compile.Result, error) {
	name := cmp.Or(f.entry, mainEntry)
	general, err := compile.Source(ctx, path, src, compile.Options{FS: options.FS, Entries: []string{name}})
	if err != nil {
		return nil, err
	}
	entry := general.Program.Entry(name)
	static := map[string]compile.Static{}
	for _, flag := range f.static {
		param, word, ok := strings.Cut(flag, "=")
		if !ok {
			return nil, usagef("--static takes NAME=ARG, not %q", flag)
		}
		if static[param] != nil {
			return nil, usagef("--static names `%s` twice", param)
		}
		static[param] = func(param core.Local) (state.Supplier, error) {
			return supplyArgument(word, f.stdin, "The static value", entry.Func.Span, param)
		}
	}
	result, err := compile.Specialize(ctx, general.Program, entry, static, options)
	if err == nil {
		result.Warnings = append(result.Warnings, general.Warnings...)
	}
	return result, err
}
