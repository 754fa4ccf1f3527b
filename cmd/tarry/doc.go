package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/library"
	"github.com/tarry/tarry/internal/manual"
)

func newDocCommand(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:     "doc [NAME]",
		Short:   "Describe a module or a function of the library",
		Example: "  tarry doc List.fold_left\n  tarry doc Flow",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return manual.Names(typed), cobra.ShellCompDirectiveNoFileComp
		},
	}
	mli := command.Flags().Bool("mli", false, "print what Tarry adds to OCaml's library, as an .mli file for editors")
	command.RunE = func(_ *cobra.Command, args []string) error {
		switch {
		case *mli:
			fmt.Fprint(c.stdout, manual.Interface())
		case len(args) == 1:
			return c.document(args[0])
		default:
			for _, name := range library.Modules() {
				first, _, _ := strings.Cut(manual.Describe(name).Summary, ". ")
				fmt.Fprintf(c.stdout, "%-9s %s\n", name, strings.TrimSuffix(manual.Prose(first), "."))
			}
		}
		return nil
	}
	return command
}

func (c *console) document(name string) error {
	module, items := manual.Find(name)
	if module == nil {
		err := fmt.Errorf("the library has no `%s`", name)
		var qualified []string
		for _, within := range library.Modules() {
			if found, _ := manual.Find(within + "." + name); found != nil {
				qualified = append(qualified, within+"."+name)
			}
		}
		if qualified != nil {
			return withHint(err, "Did you mean `%s`?", strings.Join(qualified, "` or `"))
		}
		if near := diag.Nearest(name, manual.Names(name)); near != "" {
			return withHint(err, "Did you mean `%s`?", near)
		}
		return withHint(err, "`tarry doc` lists its modules.")
	}
	if items == nil {
		fmt.Fprintf(c.stdout, "module %s\n\n%s\n\n", module.Title(), manual.Prose(module.Summary))
		items = module.Items
	}
	for _, item := range items {
		fmt.Fprintln(c.stdout, item.Signature)
		if item.Doc != "" {
			fmt.Fprintf(c.stdout, "    %s\n", manual.Prose(item.Doc))
		}
	}
	return nil
}
