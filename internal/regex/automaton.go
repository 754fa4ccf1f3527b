package regex

import (
	"context"
	"encoding/binary"
	"errors"
	"iter"
	"regexp/syntax"
	"slices"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"
)

// An automaton says whether a program matches, by one table look-up for each character. Its states are sets of the
// program's threads, made when a text first needs them. It is safe for concurrent use.
type automaton struct {
	program *syntax.Prog
	cuts    []rune               // the characters between two of these are a class, which the program treats alike
	classOf [utf8.RuneSelf]uint8 // the commonest
	start   *state

	sync.Mutex
	states map[string]*state
	room   atomic.Int64 // the bytes left for states
}

type state struct {
	next    []atomic.Pointer[state] // by class, and last for the end of the text; nil if the answer is known
	threads []uint32                // the instructions that the last character led to
	before  rune                    // one that is like it to ^ and \b, or noCharacter
}

const noCharacter = -1

var (
	matched, failed = new(state), new(state)

	errNoRoom = errors.New("the automaton has no room for more states")
)

func newAutomaton(program *syntax.Prog, room int) *automaton {
	a := &automaton{program: program, states: map[string]*state{}}
	a.room.Store(int64(room))
	for pair := range slices.Chunk([]rune("\n\n09AZ__az"), 2) {
		a.cuts = append(a.cuts, pair[0], pair[1]+1)
	}
	seen := map[*rune]bool{} // the copies that a counted repeat makes share their characters
	for _, in := range program.Inst {
		if len(in.Rune) == 0 || seen[&in.Rune[0]] {
			continue
		}
		seen[&in.Rune[0]] = true
		for i, c := range in.Rune {
			a.cuts = append(a.cuts, c+rune(i%2))
		}
		if len(in.Rune) == 1 { // which may stand for each of its cases
			a.cuts = append(a.cuts, in.Rune[0]+1)
			for c := unicode.SimpleFold(in.Rune[0]); c != in.Rune[0]; c = unicode.SimpleFold(c) {
				a.cuts = append(a.cuts, c, c+1)
			}
		}
	}
	slices.Sort(a.cuts)
	a.cuts = slices.Clone(slices.Compact(a.cuts))
	for c := range a.classOf {
		a.classOf[c] = uint8(a.class(rune(c)))
	}
	a.start = a.state(nil, noCharacter)
	return a
}

func (a *automaton) class(c rune) int {
	class, _ := slices.BinarySearch(a.cuts, c+1)
	return class
}

// matches reports whether the program matches anywhere in text. The error is errNoRoom or the context's.
func (a *automaton) matches(ctx context.Context, text []byte) (_ bool, err error) {
	s := a.start
	for at, poll := 0, pollEvery; s.next != nil; {
		c, class := rune(noCharacter), len(s.next)-1
		switch {
		case at == len(text):
		case at >= poll:
			if poll += pollEvery; ctx.Err() != nil {
				return false, ctx.Err()
			}
			continue
		case text[at] < utf8.RuneSelf:
			c, class = rune(text[at]), int(a.classOf[text[at]])
			at++
		default:
			var width int
			c, width = utf8.DecodeRune(text[at:])
			class, at = a.class(c), at+width
		}
		next := s.next[class].Load()
		if next == nil {
			if next, err = a.learn(ctx, s, c); err != nil {
				return false, err
			}
			s.next[class].Store(next)
		}
		s = next
	}
	return s == matched, nil
}

// learn returns the state that c leads to.
func (a *automaton) learn(ctx context.Context, from *state, c rune) (*state, error) {
	if a.room.Load() < 0 {
		return nil, errNoRoom
	}
	var threads []uint32
	for in := range reached(a.program, from.threads, syntax.EmptyOpContext(from.before, c)) {
		if in.Op == syntax.InstMatch {
			return matched, nil
		} else if in.Op != syntax.InstEmptyWidth && in.MatchRune(c) {
			threads = append(threads, in.Out)
		}
	}
	if c == noCharacter || threads == nil && a.program.StartCond()&syntax.EmptyBeginText != 0 {
		return failed, nil
	}
	slices.Sort(threads)
	return a.state(slices.Compact(threads), c), ctx.Err()
}

// reached yields the instructions at which a program's start and these threads stop before they read a character. An
// assertion is one of them unless around makes it hold.
func reached(program *syntax.Prog, threads []uint32, around syntax.EmptyOp) iter.Seq[*syntax.Inst] {
	return func(yield func(*syntax.Inst) bool) {
		seen := make([]bool, len(program.Inst))
		for pending := append(slices.Clone(threads), uint32(program.Start)); len(pending) > 0; pending = pending[1:] {
			if seen[pending[0]] {
				continue
			}
			seen[pending[0]] = true
			switch in := &program.Inst[pending[0]]; {
			case in.Op == syntax.InstAlt, in.Op == syntax.InstAltMatch:
				pending = append(pending, in.Out, in.Arg)
			case in.Op == syntax.InstCapture, in.Op == syntax.InstNop,
				in.Op == syntax.InstEmptyWidth && syntax.EmptyOp(in.Arg)&^around == 0:
				pending = append(pending, in.Out)
			case !yield(in):
				return
			}
		}
	}
}

func (a *automaton) state(threads []uint32, before rune) *state {
	if syntax.IsWordChar(before) {
		before = 'a'
	} else if before != '\n' && before != noCharacter {
		before = ' '
	}
	key := []byte{byte(before)}
	for _, thread := range threads {
		key = binary.AppendUvarint(key, uint64(thread))
	}
	a.Lock()
	defer a.Unlock()
	s := a.states[string(key)]
	if s == nil {
		const perState = 96
		s = &state{next: make([]atomic.Pointer[state], len(a.cuts)+2), threads: threads, before: before}
		a.states[string(key)] = s
		a.room.Add(-int64(perState + 8*len(s.next) + 4*cap(threads) + len(key)))
	}
	return s
}
