package jsonmap

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An Error says why a value cannot cross the boundary, and where in it the trouble is.
type Error struct {
	Path         string // such as items[2].cents; empty for the whole value
	Message      string
	Line, Column int // from one, in characters, if the text is not JSON at all; otherwise zero

	steps int // in Path, those left out included
}

func (e *Error) Error() string {
	switch {
	case e.Line > 0:
		return fmt.Sprintf("invalid JSON at line %d, column %d: %s", e.Line, e.Column, e.Message)
	case e.Path != "":
		return e.Path + ": " + e.Message
	}
	return e.Message
}

// Errorf returns an *Error about a whole value. AtIndex and AtKey place it as it travels outwards.
func Errorf(format string, args ...any) error { return &Error{Message: fmt.Sprintf(format, args...)} }

// AtIndex says that err, if it is an *Error, arose within an element of an array.
func AtIndex(err error, index int) error { return within(err, "["+strconv.Itoa(index)+"]") }

// AtKey says that err, if it is an *Error, arose within a member of an object.
func AtKey(err error, key string) error {
	odd := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if key == "" || len(key) > maxQuoted || strings.ContainsFunc(key, odd) {
		return within(err, "["+quote([]byte(key))+"]")
	}
	return within(err, key)
}

const (
	maxPathSteps = 32 // the innermost are kept
	maxQuoted    = 60 // bytes of input that a message repeats
)

func within(err error, step string) error {
	e, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	switch e.steps++; {
	case e.steps == maxPathSteps+1:
		e.Path = "..." + e.Path
	case e.steps > maxPathSteps:
	case e.Path == "" || e.Path[0] == '[':
		e.Path = step + e.Path
	default:
		e.Path = step + "." + e.Path
	}
	return err
}

// quote shows the start of some input, with nothing in it that a terminal would act on.
func quote(text []byte) string { return strconv.Quote(shorten(text)) }

func shorten(text []byte) string {
	if len(text) <= maxQuoted {
		return string(text)
	}
	end := maxQuoted
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return string(text[:end]) + "..."
}

// TooDeep returns the error for a value that passes MaxDepth.
func TooDeep() error {
	return Errorf("the value is nested too deeply: the limit is %d levels", MaxDepth)
}

func repeatedKey(key []byte) error { return Errorf("duplicate key: %s appears twice", quote(key)) }

// oneOf lists the first few names.
func oneOf(names []string) string {
	const most = 8
	if len(names) > most {
		names = append(slices.Clip(names[:most]), "others")
	}
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}
