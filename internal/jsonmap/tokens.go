package jsonmap

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/machine/state"
)

// A reader builds values from the tokens of one text.
type reader struct {
	poller
	heap     state.Heap
	text     []byte
	source   bytes.Buffer
	tokens   jsontext.Decoder
	stack    []state.Word // the parts of the values under construction
	present  []bool       // for each field of the records under construction
	suspects []suspect
}

var readers = sync.Pool{New: func() any { return new(reader) }}

func newReader(ctx context.Context, h state.Heap, text []byte) *reader {
	r := readers.Get().(*reader)
	r.poller, r.heap, r.text = poller{ctx: ctx}, h, bytes.TrimPrefix(text, []byte("\ufeff"))
	r.source = *bytes.NewBuffer(r.text)
	// Repeated keys are looked for where they matter, which costs less than the tokenizer's own check.
	r.tokens.Reset(&r.source, jsontext.AllowDuplicateNames(true))
	return r
}

func (r *reader) release() {
	const worthKeeping = 1 << 16 // bytes of text
	if len(r.text) <= worthKeeping {
		r.ctx, r.heap = nil, nil
		r.stack, r.present, r.suspects = r.stack[:0], r.present[:0], r.suspects[:0]
		readers.Put(r)
	}
}

// finish checks that nothing follows the value, and puts the tokenizer's complaints in this package's terms.
func (r *reader) finish(err error) error {
	if err == nil {
		rest := bytes.TrimLeft(r.text[r.tokens.InputOffset():], " \t\r\n")
		if len(rest) > 0 {
			return r.syntaxError(len(r.text)-len(rest), "more text follows the value")
		}
		return nil
	}
	bad, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return r.syntaxError(len(r.text), "the text ends too soon")
	case !isSyntax:
		return err
	case bad.Err.Error() == "exceeded max depth":
		return TooDeep()
	}
	return r.syntaxError(int(bad.ByteOffset), bad.Err.Error())
}

func (r *reader) syntaxError(offset int, message string) error {
	if diag.LooksUTF16(r.text) {
		message = "the text looks like UTF-16, but it must be UTF-8"
	}
	before := r.text[:min(offset, len(r.text))]
	return &Error{
		Message: message,
		Line:    bytes.Count(before, []byte("\n")) + 1,
		Column:  utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1,
	}
}

// push keeps a part of a value. A long array of scalars takes nothing from the heap until it ends, so it is
// counted against the memory limit here.
func (r *reader) push(v state.Word) {
	if len(r.stack) == cap(r.stack) {
		r.heap.Reserve(8 * int64(len(r.stack)))
		r.stack = slices.Grow(r.stack, len(r.stack))
	}
	r.stack = append(r.stack, v)
}

// pop removes all from base up, and returns it for use before the next push.
func (r *reader) pop(base int) []state.Word {
	parts := r.stack[base:]
	r.stack = r.stack[:base]
	return parts
}

// skip passes over one token.
func (r *reader) skip() error {
	_, err := r.tokens.ReadToken()
	return err
}

// enter passes over the bracket that must come next.
func (r *reader) enter(bracket jsontext.Kind, expected string) error {
	if r.tokens.PeekKind() != bracket {
		return r.unexpected(expected)
	}
	return r.skip()
}

// unexpected refuses the next value.
func (r *reader) unexpected(expected string) error {
	found, err := r.tokens.ReadValue()
	if err != nil {
		return err
	}
	return mismatch(expected, found)
}

func mismatch(expected string, found jsontext.Value) error {
	text := shorten(found)
	switch found.Kind() {
	case '{':
		text = "an object"
	case '[':
		text = "an array"
	case '"':
		text = "the string " + quote(unquote(found))
	case '0':
		text = "the number " + text
	}
	return Errorf("expected %s, found %s", expected, text)
}

// string reads a string or a key. The result may be part of the text.
func (r *reader) string(expected string) ([]byte, error) {
	found, err := r.tokens.ReadValue()
	if err != nil {
		return nil, err
	}
	if found[0] != '"' {
		return nil, mismatch(expected, found)
	}
	return unquote(found), nil
}

// unquote returns the contents of a string that the tokenizer has accepted.
func unquote(literal []byte) []byte {
	if bytes.IndexByte(literal, '\\') < 0 {
		return literal[1 : len(literal)-1]
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(literal)), literal)
	return text
}

// elements calls read at each element of an array.
func (r *reader) elements(expected string, read func() error) error {
	if err := r.enter('[', expected); err != nil {
		return err
	}
	for i := 0; r.tokens.PeekKind() != ']'; i++ {
		if err := read(); err != nil {
			return AtIndex(err, i)
		}
	}
	return r.skip()
}

// members calls read at the value of each member of an object.
func (r *reader) members(expected string, read func(key []byte) error) error {
	if err := r.enter('{', expected); err != nil {
		return err
	}
	for r.tokens.PeekKind() != '}' {
		key, err := r.string("a key")
		if err != nil {
			return err
		}
		if err := read(key); err != nil {
			return AtKey(err, string(key))
		}
	}
	return r.skip()
}
