package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/engine"
	"github.com/tarry/tarry/internal/machine/state"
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
					return writeJSON(c.stdout, newRunDetail(report))
				}
				showRun(c.stdout, report, database.command("resume", id))
				return nil
			})
		},
	}
	database.register(command.Flags())
	command.Flags().Uint32Var(&events, "events", 200, "show the journal's last `N` events; 0 shows all")
	command.Flags().BoolVar(&c.json, "json", false, "print JSON")
	return command
}

// A runDetail is what show --json prints.
type runDetail struct {
	runSummary
	Driven      bool            `json:"driven"`
	MaxSteps    int64           `json:"max_steps"`
	MaxMemory   int64           `json:"max_memory"`
	Status      json.RawMessage `json:"status"`
	Result      json.RawMessage `json:"result"`
	Error       *failureDetail  `json:"error"`
	Pending     []pendingDetail `json:"pending"`
	FailedUndos []string        `json:"failed_undos"`
	Inbox       []run.Line      `json:"inbox"`
	Journal     []run.Line      `json:"journal"`
	Earlier     int             `json:"earlier_events"`
}

type failureDetail struct {
	Code    string       `json:"code"`
	Message string       `json:"message"`
	Stack   []callDetail `json:"stack"`
}

type pendingDetail struct {
	ID        string          `json:"id,omitempty"`
	Kind      string          `json:"kind"`
	Fiber     string          `json:"fiber"`
	Name      string          `json:"name,omitempty"`
	Argument  json.RawMessage `json:"argument,omitempty"`
	Key       string          `json:"key,omitempty"`
	Attempt   int             `json:"attempt,omitempty"`
	Started   bool            `json:"started"`
	Cancelled bool            `json:"cancelled,omitempty"`
	Undoing   bool            `json:"undoing,omitempty"`
	Due       time.Time       `json:"due,omitzero"`
	Progress  string          `json:"progress,omitempty"`
	Watching  []string        `json:"watching,omitempty"`
	Stack     []callDetail    `json:"stack"`
}

type callDetail struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
}

func newRunDetail(r *engine.Report) runDetail {
	detail := runDetail{
		runSummary: summarise(r.Run), Driven: r.Driven, MaxSteps: r.Limits.Steps, MaxMemory: r.Limits.Memory,
		Status: r.Status, Result: r.Result, Pending: []pendingDetail{}, FailedUndos: append([]string{}, r.FailedUndos...),
		Inbox: append([]run.Line{}, r.Inbox...), Journal: append([]run.Line{}, r.Journal...), Earlier: r.Earlier,
	}
	if r.Failure != nil {
		code := explain(r.Failure, r.Definition).code
		detail.Error = &failureDetail{code, r.Failure.Error(), callsOf(run.StackOf(r.Failure))}
	}
	for _, p := range r.Pending {
		detail.Pending = append(detail.Pending, pendingDetail{
			ID: p.ID, Kind: p.Kind, Fiber: p.Fiber, Name: p.Name, Argument: p.Argument, Key: p.Key, Attempt: p.Attempt,
			Started: p.Running, Cancelled: p.CancelRequested, Undoing: p.Undoing, Due: p.Due.UTC(),
			Progress: string(p.Progress), Watching: p.Watching, Stack: callsOf(p.Stack),
		})
	}
	return detail
}

func callsOf(stack state.Stack) []callDetail {
	calls := []callDetail{}
	for _, call := range stack.Calls() {
		at := call.Span.Position()
		calls = append(calls, callDetail{call.Func, at.File, at.Line, at.Column})
	}
	return calls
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
