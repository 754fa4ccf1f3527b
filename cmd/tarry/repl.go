package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/internal/compile"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
	"github.com/tarry/tarry/internal/front/types"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

// A repl holds a session as one growing file. Top-level values are pure, so compiling and computing them again for
// each phrase changes nothing.
type repl struct {
	runCommand
	folder  string
	earlier string   // the definitions so far
	names   []string // that they define
	failed  bool
}

const (
	replFile  = "repl"
	replValue = "it'" // the function that an expression is wrapped in
	maxShown  = 4096  // bytes of a value
	replHelp  = `Type a definition or an expression. If it takes several lines, end it with ;; or an empty one.
Tab completes a name. #doc NAME describes one of the library's, and #quit or Ctrl-D leaves.`
)

func newReplCommand(c *console) *cobra.Command {
	r := &repl{runCommand: runCommand{session: session{console: c}}, folder: "."}
	command := &cobra.Command{
		Use:   "repl [FILE]",
		Short: "Try out definitions and expressions, and see their types and bounds",
		Long:  "Try out definitions and expressions, after FILE's definitions if one is given.\n\n" + replHelp,
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := r.prepare(); err != nil {
				return err
			}
			if len(args) == 1 {
				if err := r.load(command.Context(), args[0]); err != nil {
					return err
				}
			}
			return r.loop(command.Context())
		},
	}
	r.register(command.Flags())
	for _, unused := range []string{"db", "namespace", "stats", "json"} {
		_ = command.Flags().MarkHidden(unused) // a session keeps nothing
	}
	return command
}

func (r *repl) load(ctx context.Context, path string) error {
	src, err := readSource(path)
	if err != nil {
		return err
	}
	r.folder = filepath.Dir(path)
	text := diag.NewFile(path, string(src)).Text
	_, defined, err := compile.Addition(ctx, path, "", text, compile.Options{FS: os.DirFS(r.folder)})
	r.keep(text, defined)
	return err
}

func (r *repl) keep(text string, defined []typed.Export) {
	r.earlier += text + "\n"
	for _, export := range defined {
		r.names = append(r.names, export.Name)
	}
}

func (r *repl) loop(ctx context.Context) error {
	input := newPhraseReader(r.console, func() []string { return r.names })
	if input.interactive() {
		fmt.Fprintln(r.prompt, replHelp)
	}
	for {
		phrase, err := input.next()
		if errors.Is(err, io.EOF) || r.says(phrase, "quit") || r.says(phrase, "exit") {
			if r.failed && !input.interactive() {
				return errReported
			}
			return nil
		}
		if err != nil {
			return err
		}
		if err := r.answer(ctx, phrase); err != nil {
			r.failed = true
			r.report(err)
		}
		if err := r.stdout.Flush(); err != nil {
			return err
		}
	}
}

// says reports whether a phrase is a directive, which needs no # unless the session has defined that name.
func (r *repl) says(phrase, directive string) bool {
	word := strings.TrimSpace(strings.TrimSuffix(phrase, ";;"))
	return word == "#"+directive || word == directive && !slices.Contains(r.names, word)
}

func (r *repl) answer(ctx context.Context, phrase string) error {
	if r.says(phrase, "help") {
		_, err := fmt.Fprintln(r.stdout, replHelp)
		return err
	}
	if name, ok := strings.CutPrefix(phrase, "#doc "); ok {
		return r.document(strings.TrimSpace(strings.TrimSuffix(name, ";;")))
	}
	if strings.HasPrefix(phrase, "#") {
		return withHint(errors.New("there is no such directive"), replHelp)
	}
	module, problems := syntax.Parse(diag.NewFile(replFile, phrase))
	if problems.Failed() {
		return problems
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	for _, item := range module.Items {
		var err error
		if expr := expressionOf(item); expr != "" {
			err = r.evaluate(ctx, expr)
		} else {
			err = r.define(ctx, item.Where().Text())
		}
		if ctx.Err() != nil {
			return errInterrupted
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// expressionOf returns the text of a phrase that defines nothing, as an expression.
func expressionOf(item syntax.Item) string {
	if _, ok := item.(*syntax.Eval); ok {
		return item.Where().Text()
	}
	if let, ok := item.(*syntax.Let); ok && slices.Contains([]string{"()", "_"}, let.Bindings[0].Pattern.Where().Text()) {
		return let.Span.Text() + " in ()"
	}
	return ""
}

func (r *repl) compile(ctx context.Context, text string) (*compile.Result, []typed.Export, error) {
	result, defined, err := compile.Addition(ctx, replFile, r.earlier, text, compile.Options{FS: os.DirFS(r.folder)})
	if err == nil {
		r.show(result.Warnings)
	}
	return result, defined, err
}

func (r *repl) define(ctx context.Context, text string) error {
	result, defined, err := r.compile(ctx, text)
	if err != nil {
		return err
	}
	for _, export := range defined {
		line := fmt.Sprintf("val %s : %s", export.Name, types.Show(export.Var.Type))
		switch entry := result.Program.Entry(export.Name); {
		case entry == nil:
		case entry.Func.Arity > 0:
			line += fmt.Sprintf("  [%s, %s", entry.Func.Effect, entry.Cost.Verdict)
			if entry.Cost.Verdict != core.Uncertified {
				line += ", " + entry.Cost.Order()
			}
			line += "]"
		default:
			value, err := r.valueOf(ctx, result.Program, entry)
			if err != nil {
				return err
			}
			line += " = " + value
		}
		fmt.Fprintln(r.stdout, line)
	}
	r.keep(text, defined)
	return nil
}

func (r *repl) evaluate(ctx context.Context, expr string) error {
	result, defined, err := r.compile(ctx, "let "+replValue+" () =\n"+expr)
	if err != nil {
		return err
	}
	t, value := defined[len(defined)-1].Var.Type.Resolve().Args[1], "<fun>"
	if entry := result.Program.Entry(replValue); entry != nil && entry.Func.Arity == 1 {
		if value, err = r.valueOf(ctx, result.Program, entry); err != nil {
			return err
		}
	} else if t.Resolve().Shape != typed.Arrow {
		value = "<abstr>"
	}
	if shown := types.Show(t); shown != "unit" {
		fmt.Fprintf(r.stdout, "- : %s = %s\n", shown, value)
	}
	return nil
}

// valueOf runs an entry that takes nothing or unit, whether or not it is certified: the limits still hold.
func (r *repl) valueOf(ctx context.Context, p *core.Program, entry *core.Entry) (string, error) {
	if err := run.CheckInMemory(p, entry.Func); err != nil {
		return "", err
	}
	handlers, err := run.Bind(p, run.Needs(p, entry.Func), r.tasks.Find, r.howToServe)
	if err != nil {
		return "", err
	}
	machine, err := r.newMachine(p)
	if err != nil {
		return "", err
	}
	host := &run.Host{Program: p, Handlers: handlers, Stdout: r.prompt, Stderr: r.stderr, Log: r.log()}
	stop, err := machine.Start(ctx, entry.Func, nil)
	if err == nil {
		stop.Result, err = host.Finish(ctx, machine, entry.Func, stop)
	}
	if err != nil {
		return "", err
	}
	return state.Show(machine.Heap(), entry.Func.Result, stop.Result, maxShown), nil
}
