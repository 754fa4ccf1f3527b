package bytecode

import (
	"math/bits"

	"github.com/tarry/tarry/internal/core"
)

// A Set is an immutable set of variables. Sets that differ a little share the rest, so every instruction of a huge
// function can have its own. It is a binary trie of 64-bit words whose root is the first word: most functions need no
// more, and so allocate nothing.
type Set struct {
	bits uint64
	kids [2]*Set // nil if empty; word w > 0 is word (w-1)/2 of kids[(w-1)%2]
}

// Has reports whether v is in s.
func (s *Set) Has(v core.Var) bool {
	for w := v / 64; s != nil; w = (w - 1) / 2 {
		if w == 0 {
			return s.bits>>(v%64)&1 != 0
		}
		s = s.kids[(w-1)%2]
	}
	return false
}

func (s Set) with(v core.Var) Set {
	if s.Has(v) {
		return s
	}
	return s.flip(v/64, 1<<(v%64))
}

func (s Set) without(vars ...core.Var) Set {
	for _, v := range vars {
		if s.Has(v) {
			s = s.flip(v/64, 1<<(v%64))
		}
	}
	return s
}

func (s Set) flip(w core.Var, bit uint64) Set {
	if w == 0 {
		s.bits ^= bit
		return s
	}
	var kid Set
	side := (w - 1) % 2
	if s.kids[side] != nil {
		kid = *s.kids[side]
	}
	s.kids[side] = nil
	if kid = kid.flip((w-1)/2, bit); kid != (Set{}) {
		s.kids[side] = &kid
	}
	return s
}

// union takes time in proportion to what the two do not share.
func (s Set) union(t Set) Set {
	s.bits |= t.bits
	for side, theirs := range t.kids {
		ours := s.kids[side]
		if ours == nil {
			s.kids[side] = theirs
		} else if theirs != nil && theirs != ours {
			switch both := ours.union(*theirs); both {
			case *ours:
			case *theirs:
				s.kids[side] = theirs
			default:
				s.kids[side] = new(both)
			}
		}
	}
	return s
}

// Each calls visit with every variable in s, in no particular order.
func (s *Set) Each(visit func(core.Var)) { s.each(0, 1, visit) }

// each visits a part of a set, whose word w is word first+w*stride of the whole.
func (s *Set) each(first, stride int, visit func(core.Var)) {
	for rest := s.bits; rest != 0; rest &= rest - 1 {
		visit(core.Var(64*first + bits.TrailingZeros64(rest)))
	}
	for side, kid := range s.kids {
		if kid != nil {
			kid.each(first+(side+1)*stride, 2*stride, visit)
		}
	}
}
