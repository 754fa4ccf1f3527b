package main

import (
	"context"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/lambda"
)

type lambdaCommand struct {
	*console
	options   lambda.Options
	canonical bool
}

func newLambdaCommand(c *console) *cobra.Command {
	l := &lambdaCommand{console: c}
	command := &cobra.Command{
		Use:   "lambda",
		Short: "Normalise λ-terms by traversals, and compile them to a low-level language",
		Long: `Normalise λ-terms by traversals, and compile them to a low-level language, LLL.

A .lam file holds a term on each line, such as \s z.s (s z), or one term that begins
with let a = ...; b = ... in.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usagef("`tarry lambda` needs a command: normalize, trace, compile, run or link")
		},
	}
	flags := command.PersistentFlags()
	flags.Var((*stepsFlag)(&l.options.MaxSteps), "max-steps",
		fmt.Sprintf("the most steps for one term (default %d)", lambda.DefaultSteps))
	flags.BoolVar(&l.canonical, "canonical", false, "name each binder by its depth: x0, x1, ...")
	command.AddCommand(l.normalize(), l.trace(), l.compile(), l.run(), l.link())
	return command
}

var lambdaEngines = map[string]lambda.Engine{"need": lambda.Need, "unp": lambda.UNP, "onp": lambda.ONP, "lll": lambda.LLL}

func (l *lambdaCommand) normalize() *cobra.Command {
	command := &cobra.Command{Use: "normalize FILE", Short: "Print the normal form of each term", Args: needs("FILE")}
	name := command.Flags().String("engine", "need", "need or unp; or, for the η-long form of a typed term, onp or lll")
	command.RunE = func(command *cobra.Command, args []string) error {
		engine, known := lambdaEngines[*name]
		if !known {
			return usagef("--engine is need, unp, onp or lll")
		}
		return eachTerm(args[0], func(t *lambda.Term) error {
			return l.print(t.Normalize(command.Context(), engine, l.options))
		})
	}
	return command
}

func (l *lambdaCommand) trace() *cobra.Command {
	command := &cobra.Command{Use: "trace FILE", Short: "Print the traversals of each term", Args: needs("FILE")}
	name := command.Flags().String("engine", "onp", "onp or unp")
	picture := command.Flags().String("svg", "", "also draw them, with their pointers, in `FILE`")
	command.RunE = func(command *cobra.Command, args []string) error {
		if *name != "onp" && *name != "unp" {
			return usagef("--engine is onp or unp")
		}
		var drawn []lambda.Traversal
		err := eachTerm(args[0], func(t *lambda.Term) error {
			traversals, err := t.Trace(command.Context(), lambdaEngines[*name], l.options)
			for _, traversal := range traversals {
				fmt.Fprintln(l.stdout, traversal)
			}
			if *picture != "" {
				drawn = append(drawn, traversals...)
			}
			return err
		})
		if err != nil || *picture == "" {
			return err
		}
		return os.WriteFile(*picture, []byte(lambda.SVG(drawn)), 0o666)
	}
	return command
}

func (l *lambdaCommand) compile() *cobra.Command {
	command := &cobra.Command{Use: "compile FILE", Short: "Print one term's code", Args: needs("FILE")}
	untyped := command.Flags().Bool("untyped", false, "make code that needs no type, linear in the term itself")
	loops := command.Flags().Bool("loops", false, "make counter loops, for a function on numerals")
	typ := command.Flags().String("type", "", "the term's `TYPE`, over o and N, such as 'N -> N' (default inferred)")
	command.RunE = func(command *cobra.Command, args []string) error {
		target := lambda.Typed
		switch {
		case *untyped && (*loops || *typ != ""):
			return usagef("--untyped cannot go with --loops or --type")
		case *untyped:
			target = lambda.Untyped
		case *loops:
			target = lambda.Loops
		}
		terms, err := readTerms(args[0])
		if err != nil {
			return err
		}
		if len(terms) != 1 {
			return fmt.Errorf("%s holds %s, and a program is made from one", args[0], count(len(terms), "term"))
		}
		program, err := terms[0].Compile(command.Context(), target, *typ, l.options)
		if err == nil {
			fmt.Fprint(l.stdout, program)
		}
		return err
	}
	return command
}

func (l *lambdaCommand) run() *cobra.Command {
	command := &cobra.Command{
		Use: "run FILE [N...]", Short: "Run compiled code, on these numerals if any", Args: needs("FILE", "N..."),
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		var inputs []uint64
		for _, word := range args[1:] {
			n, err := strconv.ParseUint(word, 10, 64)
			if err != nil {
				return usagef("%q is not a natural number", word)
			}
			inputs = append(inputs, n)
		}
		program, err := l.readProgram(command.Context(), args[0])
		if err != nil {
			return err
		}
		if len(inputs) == 0 && program.Target() != lambda.Loops {
			return l.print(program.Run(command.Context(), l.options))
		}
		n, err := program.Apply(command.Context(), inputs, l.options)
		if err == nil {
			fmt.Fprintln(l.stdout, n)
		}
		return err
	}
	return command
}

func (l *lambdaCommand) link() *cobra.Command {
	command := &cobra.Command{
		Use: "link FILE [DATA...]", Short: "Play a program against data that were compiled apart", Args: needs("FILE", "DATA..."),
	}
	messages := command.Flags().Bool("messages", false, "print each message before the result")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		units := make([]*lambda.Program, len(args))
		for i, path := range args {
			if units[i], err = l.readProgram(command.Context(), path); err != nil {
				return err
			}
		}
		var watch func(lambda.Message)
		if *messages {
			watch = func(m lambda.Message) { fmt.Fprintln(l.stdout, m) }
		}
		return l.print(lambda.Link(command.Context(), units[0], units[1:], watch, l.options))
	}
	return command
}

func readTerms(path string) ([]*lambda.Term, error) {
	text, err := readFile(path, lambda.MaxFile+1)
	if err != nil {
		return nil, err
	}
	return lambda.Parse(path, string(text))
}

func eachTerm(path string, do func(*lambda.Term) error) error {
	terms, err := readTerms(path)
	for i := 0; err == nil && i < len(terms); i++ {
		err = do(terms[i])
	}
	return err
}

func (l *lambdaCommand) readProgram(ctx context.Context, path string) (*lambda.Program, error) {
	text, err := readFile(path, lambda.MaxFile+1)
	if err != nil {
		return nil, err
	}
	return lambda.ParseProgram(ctx, path, string(text), l.options)
}

func (l *lambdaCommand) print(t *lambda.Term, err error) error {
	if err == nil && l.canonical {
		fmt.Fprintln(l.stdout, t.Canonical())
	} else if err == nil {
		fmt.Fprintln(l.stdout, t)
	}
	return err
}
