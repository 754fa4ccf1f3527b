package state

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/diag"
)

// A Call is a place in the user's source at which a function is in progress.
type Call struct {
	Func  string // may be empty
	Span  diag.Span
	Times int // how many frames in a row are at this place
}

// Within returns s, followed by the calls that it was made from.
func (s Stack) Within(outer Stack) Stack {
	listed := min(len(outer.Places), MaxStack-len(s.Places))
	return Stack{slices.Concat(s.Places, outer.Places[:listed]), s.Omitted + len(outer.Places) - listed + outer.Omitted}
}

// Calls returns the stack in the user's own names, innermost first. Inlined calls reappear, the library's frames
// are folded into the call that entered it, and the repeats of a recursive call are counted as one.
func (s Stack) Calls() []Call {
	var calls []Call
	for _, frame := range s.Places {
		for place := frame.User(); place != nil; place = place.Caller.User() {
			if last := len(calls) - 1; last >= 0 && calls[last].Span == place.Span {
				calls[last].Times++
			} else {
				calls = append(calls, Call{Func: place.Func, Span: place.Span, Times: 1})
			}
		}
	}
	return calls
}

// Render returns the marked source of the innermost call, and then a line for each of Calls.
func (s Stack) Render() string {
	calls := s.Calls()
	if len(calls) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString(calls[0].Span.Excerpt(false))
	for _, call := range calls {
		if call.Func == "" {
			fmt.Fprintf(&b, "  at %s", call.Span.Position())
		} else {
			fmt.Fprintf(&b, "  in %s, at %s", call.Func, call.Span.Position())
		}
		if call.Times > 1 {
			fmt.Fprintf(&b, " (%d times)", call.Times)
		}
		b.WriteByte('\n')
	}
	if s.Omitted > 0 {
		fmt.Fprintf(&b, "  and %d more\n", s.Omitted)
	}
	return b.String()
}
