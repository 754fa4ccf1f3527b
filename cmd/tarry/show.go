package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

func newShowCommand(c *console) *cobra.Command {
	var database databaseFlags
	var events uint32
	command := &cobra.Command{
		Use:   "show ID",
		Short: "Show a saved run: its state, where it waits, and its journal",
		Args:  needs("ID"),
		RunE: func(command *cobra.Command, args []string) error {
			ctx, id := command.Context(), args[0]
			return database.withRun(ctx, id, func(db *store.Store) error {
				report, err := database.engine(db).Report(ctx, id, int(events))
				if err != nil {
					return err
				}
				if report.Unreadable != nil {
					c.show(diag.List{{Severity: diag.Warning, Code: "unreadable-run", Message: report.Unreadable.Error()}})
				}
				if c.json {
					return writeJSON(c.stdout, report.Detail())
				}
				showRun(c.stdout, report, database.command("resume", id))
				return nil
			})
		},
	}
	database.register(command.Flags())
	command.Flags().Uint32Var(&events, "events", engine.DefaultEvents, "show the journal's last `N` events; 0 shows all")
	command.Flags().BoolVar(&c.json, "json", false, "print JSON")
	return command
}

func showRun(w io.Writer, r *engine.Report, resume string) {
	field := func(name, format string, args ...any) {
		fmt.Fprintf(w, "%-9s%s\n", name, fmt.Sprintf(format, args...))
	}
	field("run", "%s", r.ID)
	if r.State.Active() && !r.Driven {
		field("state", "%s, in no process at present: `%s` carries on", r.State, resume)
	} else {
		field("state", "%s", r.State)
	}
	if r.Unserved != "" {
		field("unserved", "a worker has had to leave it: %s", brief(r.Unserved))
	}
	field("program", "%s of %s", r.Entry, brief(r.File))
	if r.Parent != "" {
		field("parent", "%s", r.Parent)
	}
	field("started", "%s", stamp(r.Created))
	field("updated", "%s", stamp(r.Updated))
	field("steps", "%d", r.Steps)
	field("limits", "%d steps between waits, %s", r.Limits.Steps, humanize.IBytes(uint64(r.Limits.Memory)))
	if r.Status != nil {
		field("status", "%s", brief(string(r.Status)))
	}
	if r.Result != nil {
		field("result", "%s", brief(string(r.Result)))
	}
	if r.Failure != nil && r.State != store.Cancelled {
		fmt.Fprintln(w)
		diag.Render(w, diagnostics(explain(r.Failure, r.Definition))[0], false)
		fmt.Fprint(w, callLines(run.StackOf(r.Failure)))
	}
	for _, message := range r.FailedUndos {
		fmt.Fprintf(w, "\nan undo entry failed: %s\n", brief(message))
	}
	for _, p := range r.Pending {
		who := ""
		if len(r.Pending) > 1 {
			who = "fiber " + p.Fiber + " "
		}
		if p.Undoing {
			who += "is undoing, and "
		}
		fmt.Fprintf(w, "\n%s%s\n%s", who, describePending(p), p.Stack.Render())
	}
	if len(r.Inbox) > 0 {
		fmt.Fprintln(w, "\nyet to be applied")
		showLines(w, r.Inbox)
	}
	fmt.Fprintln(w, "\njournal")
	if r.Earlier > 0 {
		fmt.Fprintf(w, "  (%s left out: --events 0 shows all)\n", count(r.Earlier, "earlier event"))
	}
	showLines(w, r.Journal)
}

func describePending(p engine.Pending) string {
	call := brief(p.Name) + " " + brief(string(p.Argument))
	text := fmt.Sprintf("waits for %s: attempt %d", call, p.Attempt)
	switch {
	case p.Kind == engine.ForSleep:
		return "sleeps until " + stamp(p.Due)
	case p.Kind == engine.ForSignal:
		return "waits for the signal " + strings.TrimSuffix(call, " null")
	case p.Kind == engine.ForChild:
		text = fmt.Sprintf("waits for the child run %s, which is %s", shellWord(p.Key), call)
	case p.Kind != engine.ForTask:
		return "waits for " + brief(cmp.Or(strings.Join(p.Watching, " or "), "ever: it retried, having read no variable"))
	case p.Running:
		text += " was started, under the key " + p.Key
	case !p.Due.IsZero():
		text += " is due at " + stamp(p.Due)
		fallthrough
	default:
		text += ", under the key " + p.Key
	}
	if p.CancelRequested {
		text += "; it has been asked to stop"
	}
	if len(p.Progress) > 0 {
		text += "\nprogress " + brief(string(p.Progress))
	}
	return text
}

func showLines(w io.Writer, lines []run.Line) {
	for _, l := range lines {
		text := fmt.Sprintf("  %s  %-11s", l.At.Format("2006-01-02T15:04:05.000Z"), l.Kind)
		for _, detail := range l.Details() {
			text += " " + brief(detail)
		}
		fmt.Fprintln(w, strings.TrimRight(text, " "))
	}
}

// brief makes text fit on a line, with nothing in it that a terminal would act on. --json has the whole.
func brief(text string) string {
	const most = 200
	var b strings.Builder
	for i, r := range text {
		if i >= most {
			return b.String() + "..."
		}
		if !unicode.IsGraphic(r) {
			r = ' '
		}
		b.WriteRune(r)
	}
	return b.String()
}
