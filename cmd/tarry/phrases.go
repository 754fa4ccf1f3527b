package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/manual"
)

// A phraseReader gathers lines of input into phrases: from a terminal, with editing, or else from a pipe.
type phraseReader struct {
	editor   *term.Terminal
	keyboard *keyboard

	pipe  *bufio.Scanner
	ahead []string // a line that turned out to begin the next phrase
}

func newPhraseReader(c *console, defined func() []string) *phraseReader {
	file, ok := c.stdin.(*os.File)
	if !ok || !c.terminal || !term.IsTerminal(int(file.Fd())) {
		pipe := bufio.NewScanner(c.stdin)
		pipe.Buffer(nil, syntax.MaxSource)
		return &phraseReader{pipe: pipe}
	}
	keys := &keyboard{File: file}
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{keys, c.prompt}, "")
	editor.AutoCompleteCallback = func(line string, at int, key rune) (string, int, bool) {
		if key != '\t' {
			return "", 0, false
		}
		more, choices := complete(line[:at], defined())
		if more == "" && len(choices) > 1 {
			fmt.Fprintln(editor, strings.Join(choices, "  "))
		}
		return line[:at] + more + line[at:], at + len(more), true
	}
	return &phraseReader{editor: editor, keyboard: keys}
}

// A keyboard has Ctrl-C end a line, where the editor would end the session.
type keyboard struct {
	*os.File
	interrupted bool
}

func (k *keyboard) Read(p []byte) (int, error) {
	const ctrlC = 3
	n, err := k.File.Read(p)
	for i, key := range p[:n] {
		if key == ctrlC {
			p[i], k.interrupted = '\r', true
		}
	}
	return n, err
}

func (r *phraseReader) interactive() bool { return r.editor != nil }

var lastWord = regexp.MustCompile(`[\w.']*$`)

// complete returns the names that begin with the last word of text, and what all of them add to it.
func complete(text string, defined []string) (more string, choices []string) {
	word := lastWord.FindString(text)
	choices = slices.DeleteFunc(append(manual.Names(word), defined...), func(name string) bool {
		return word == "" || !strings.HasPrefix(name, word)
	})
	if len(choices) == 0 {
		return "", nil
	}
	slices.Sort(choices)
	common := choices[0]
	for !strings.HasPrefix(choices[len(choices)-1], common) {
		common = common[:len(common)-1]
	}
	return common[len(word):], slices.Compact(choices)
}

func (r *phraseReader) line(prompt string) (string, error) {
	switch {
	case len(r.ahead) > 0:
		line := r.ahead[0]
		r.ahead = nil
		return line, nil
	case r.pipe != nil && r.pipe.Scan():
		return strings.TrimPrefix(r.pipe.Text(), "\ufeff"), nil
	case r.pipe != nil:
		return "", cmp.Or(r.pipe.Err(), io.EOF)
	}
	// The terminal is raw only while a line is edited, so that Ctrl-C can interrupt a program.
	fd := int(r.keyboard.Fd())
	cooked, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		_ = r.editor.SetSize(width, height) // it fails only as the next write will
	}
	r.editor.SetPrompt(prompt)
	line, err := r.editor.ReadLine()
	return line, errors.Join(err, term.Restore(fd, cooked))
}

var (
	continuation = regexp.MustCompile(`^(\s+\S|[|)\]}]|(and|in|then|else|with|end|done)\b)`)
	errLongInput = fmt.Errorf("a phrase is larger than the limit of %d MiB of source", syntax.MaxSource>>20)
)

// next returns a phrase. A line that is indented, or could not begin one, carries on from the line before. On a terminal
// an empty line ends a phrase too, and so does its first line if that is complete.
func (r *phraseReader) next() (string, error) {
	var text strings.Builder
	for phrase, prompt := "", "> "; ; {
		line, err := r.line(prompt)
		blank := strings.TrimSpace(line) == ""
		switch {
		case errors.Is(err, bufio.ErrTooLong) || text.Len() > syntax.MaxSource:
			return "", errLongInput
		case errors.Is(err, io.EOF) && phrase != "" && !r.interactive():
			return phrase, nil
		case err != nil:
			return "", err
		case r.interactive() && r.keyboard.interrupted:
			r.keyboard.interrupted = false
			return "", nil
		case blank && phrase == "":
			continue
		case blank && r.interactive():
			return phrase, nil
		case phrase != "" && !blank && !continuation.MatchString(line) && !midList(phrase) && !unfinished(phrase):
			r.ahead = []string{line}
			return phrase, nil
		}
		if text.WriteString(line + "\n"); blank {
			continue
		}
		first := phrase == ""
		phrase, prompt = strings.TrimSpace(text.String()), "  "
		if phrase[0] == '#' || strings.HasSuffix(phrase, ";;") || first && r.interactive() && !unfinished(phrase) {
			return phrase, nil
		}
	}
}

// midList spares parsing a long list again at each of its lines.
func midList(phrase string) bool {
	const long = 1 << 10
	return len(phrase) > long && strings.HasSuffix(phrase, ";")
}

// unfinished reports whether more text could mend a phrase. If so, more text changes what is wrong with it.
func unfinished(phrase string) bool {
	problem := func(text string) string {
		if _, problems := syntax.Parse(diag.NewFile(replFile, text)); problems.Failed() {
			return problems[0].Error()
		}
		return ""
	}
	before := problem(phrase)
	return before != "" && (before != problem(phrase+"\n`") || before != problem(phrase+"\n*)\"|}"))
}
