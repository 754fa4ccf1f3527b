package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mattn/go-isatty"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
)

// A console is a command's streams. Results go to stdout, and all else to stderr.
type console struct {
	stdin  io.Reader
	stdout *bufio.Writer
	stderr io.Writer // flushes stdout first, so that the two stay in order
	prompt io.Writer // stdout, for what must be seen at once

	terminal bool // stdout is one
	colour   bool // on stderr
	json     bool // errors are reported as JSON
}

func newConsole(stdin io.Reader, stdout, stderr *os.File) *console {
	buffered := bufio.NewWriterSize(stdout, 32<<10)
	return &console{
		stdin: stdin, stdout: buffered, stderr: afterFlush{buffered, stderr}, prompt: afterFlush{buffered, stdout},
		terminal: isatty.IsTerminal(stdout.Fd()),
		colour:   isatty.IsTerminal(stderr.Fd()) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
	}
}

type afterFlush struct {
	first *bufio.Writer
	to    io.Writer
}

func (w afterFlush) Write(p []byte) (int, error) {
	_ = w.first.Flush() // its error stays, and is reported at the end
	return w.to.Write(p)
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// An annotated error has what a diagnostic needs besides its message.
type annotated struct {
	error
	code  string
	where diag.Span // unless it has a stack
	hint  string
}

func (e annotated) Unwrap() error { return e.error }

func withHint(err error, format string, args ...any) error {
	return annotated{error: err, hint: fmt.Sprintf(format, args...)}
}

// diagnostics returns any error as data.
func diagnostics(err error) diag.List {
	if list, ok := errors.AsType[diag.List](err); ok {
		return list
	}
	notes, _ := errors.AsType[annotated](err)
	d := &diag.Diagnostic{Code: notes.code, Span: notes.where, Message: err.Error(), Hint: notes.hint}
	if calls := run.StackOf(err).Calls(); len(calls) > 0 {
		d.Span = calls[0].Span
	}
	return diag.List{d}
}

// report explains an error. One that stopped a run is followed by the calls that were in progress.
func (c *console) report(err error) {
	c.show(diagnostics(err))
	if calls := callLines(run.StackOf(err)); calls != "" && !c.json {
		fmt.Fprint(c.stderr, "stack, innermost call first:\n", calls)
	}
}

func (c *console) show(list diag.List) {
	if c.json && len(list) > 0 {
		_ = writeJSON(c.stderr, map[string]diag.List{"diagnostics": list}) // there is nowhere left to report that
		return
	}
	for i, d := range list {
		if i > 0 {
			fmt.Fprintln(c.stderr)
		}
		diag.Render(c.stderr, d, c.colour)
	}
}

// callLines is a stack without its marked source.
func callLines(stack state.Stack) string {
	calls := stack.Calls()
	if len(calls) == 0 {
		return ""
	}
	return strings.TrimPrefix(stack.Render(), calls[0].Span.Excerpt(false))
}
