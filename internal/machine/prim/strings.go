package prim

import (
	"bytes"

	"github.com/tarry/tarry/internal/core"
)

func (e *Env) concat(parts []Word) (_ Word, err error) {
	h, length := e.Heap, 0
	for _, part := range parts {
		length += len(h.Bytes(part))
	}
	result, into := h.NewString(length)
	for _, part := range parts {
		if into, err = e.pour(into, h.Bytes(part)); err != nil {
			return 0, err
		}
	}
	return result, nil
}

// longestCopy is how many bytes are copied between looks at the context.
const longestCopy = 1 << 20

// pour copies text to the start of into, and returns the rest of that.
func (e *Env) pour(into, text []byte) ([]byte, error) {
	for ; len(text) > longestCopy; text = text[longestCopy:] {
		if err := e.Context.Err(); err != nil {
			return nil, err
		}
		into = into[copy(into, text[:longestCopy]):]
	}
	return into[copy(into, text):], nil
}

func (e *Env) join(separator []byte, t *core.Type, pieces Word) (_ Word, err error) {
	h := e.Heap
	result, into := e.newString(e.bytes)
	for i := range e.cells {
		if err := e.poll(i); err != nil {
			return 0, err
		}
		if i > 0 {
			into = into[copy(into, separator):]
		}
		if into, err = e.pour(into, h.Bytes(h.Field(t, pieces, 0))); err != nil {
			return 0, err
		}
		pieces = h.Field(t, pieces, 1)
	}
	return result, nil
}

func (e *Env) substring(text []byte, start, length Word) (Word, error) {
	if !Within(start, length, len(text)) {
		return 0, Malformed
	}
	return e.copyString(text[start : start+length]), nil
}

func (e *Env) copyString(text []byte) Word {
	result, into := e.Heap.NewString(len(text))
	copy(into, text)
	return result
}

func (e *Env) makeString(length int64, filler byte) (Word, error) {
	if length < 0 {
		return 0, Malformed
	}
	result, into := e.newString(length)
	fill(into, filler)
	return result, nil
}

// fill sets every item of a slice, by copies that double in length.
func fill[T byte | Word](items []T, filler T) {
	for done := copy(items, []T{filler}); done < len(items); {
		done += copy(items[done:], items[:done])
	}
}

// index looks no further than the steps left could pay for, and is charged the bytes that it passes over.
func (e *Env) index(text []byte, start int64, wanted byte) (Word, error) {
	if start < 0 || start > int64(len(text)) {
		return 0, Malformed
	}
	rest := int64(len(text)) - start
	passed := int64(bytes.IndexByte(text[start:][:e.reach(rest)], wanted))
	if passed < 0 {
		return Word(passed), e.spend(rest)
	}
	return Word(start + passed), e.spend(passed)
}

func (e *Env) lastIndex(text []byte, start int64, wanted byte) (Word, error) {
	if start < -1 || start >= int64(len(text)) {
		return 0, Malformed
	}
	rest := start + 1
	lowest := rest - e.reach(rest)
	found := int64(bytes.LastIndexByte(text[lowest:rest], wanted))
	if found < 0 {
		return Word(found), e.spend(rest)
	}
	return Word(lowest + found), e.spend(start - lowest - found)
}

// reach returns how many of n bytes a search may look at: those that it can pay to pass, and the one that it finds.
func (e *Env) reach(n int64) int64 { return min(n-1, e.Steps) + 1 }

// split works from the end of the text, so that each piece goes straight onto the list.
func (e *Env) split(separator byte, text []byte, t *core.Type) (Word, error) {
	pieces := e.construct(t, core.NilTag)
	for turn := 0; ; turn++ {
		if err := e.poll(turn); err != nil {
			return 0, err
		}
		cut := bytes.LastIndexByte(text, separator)
		pieces = e.construct(t, core.ConsTag, e.copyString(text[cut+1:]), pieces)
		if cut < 0 {
			return pieces, nil
		}
		text = text[:cut]
	}
}

func (e *Env) stringOfChars(t *core.Type, chars Word) (Word, error) {
	h := e.Heap
	result, into := h.NewString(e.cells)
	for i := range into {
		if err := e.poll(i); err != nil {
			return 0, err
		}
		into[i] = byte(h.Field(t, chars, 0))
		chars = h.Field(t, chars, 1)
	}
	return result, nil
}

// ChangeCase does StringUpper or StringLower on text, in place.
func ChangeCase(op core.Op, text []byte) {
	first := byte('a')
	if op == core.StringLower {
		first = 'A'
	}
	for i, c := range text {
		if c-first < 26 {
			text[i] = c ^ ('a' - 'A')
		}
	}
}

// appendEscaped appends text as it would stand between the quotes of an OCaml string literal, in ASCII.
func appendEscaped(dst, text []byte) []byte {
	for _, c := range text {
		switch {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case ' ' <= c && c <= '~':
			dst = append(dst, c)
		case c == '\n':
			dst = append(dst, `\n`...)
		case c == '\t':
			dst = append(dst, `\t`...)
		case c == '\r':
			dst = append(dst, `\r`...)
		case c == '\b':
			dst = append(dst, `\b`...)
		default:
			dst = append(dst, '\\', '0'+c/100, '0'+c/10%10, '0'+c%10)
		}
	}
	return dst
}

// escapedLength returns how many bytes appendEscaped would append.
func escapedLength(text []byte) (length int64) {
	var longest [4]byte
	for i := range text {
		length += int64(len(appendEscaped(longest[:0], text[i:i+1])))
	}
	return length
}
