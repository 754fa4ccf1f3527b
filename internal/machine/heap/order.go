package heap

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"

	"github.com/tarry/tarry/internal/core"
)

// An Order is a core.Order, made ready for searching.
type Order struct {
	criteria core.Order
	form     keyForm
	fields   [2]int  // that twoWords compares
	flips    [2]Word // turn the words that are compared into unsigned ones, in the order wanted
	strings  bool
}

// A keyForm is a kind of order that can be searched with no branch to mispredict.
type keyForm uint8

const (
	anyForm   keyForm = iota
	oneWord           // the key itself
	twoWords          // of a tuple; or one, twice
	oneString         // the key itself, by the first word in which those of a node differ
)

// NewOrder prepares an order that is not empty.
func NewOrder(criteria core.Order) *Order {
	o := &Order{criteria: criteria, strings: criteria.ReadsStrings()}
	first, last := &criteria[0], &criteria[len(criteria)-1]
	for i, c := range [...]*core.Criterion{first, last} {
		if c.Descending {
			o.flips[i] = math.MaxUint64
		}
		if c.Type != core.StringType {
			o.flips[i] ^= 1 << 63
		}
	}
	switch {
	case len(first.Path) == 0 && wordOrdered(first.Type):
		o.form = oneWord
	case len(first.Path) == 0 && o.strings:
		o.form = oneString
	case len(criteria) <= 2 && len(first.Path) == 1 && len(last.Path) == 1 && wordOrdered(first.Type) && wordOrdered(last.Type):
		o.form, o.fields = twoWords, [2]int{first.Path[0].Index, last.Path[0].Index}
	}
	return o
}

// wordOrdered reports whether the values of a criterion's type are in the order of their words. The cases of a variant
// have consecutive descriptions.
func wordOrdered(t *core.Type) bool { return t.Kind < core.FloatKind || t.Kind == core.VariantKind }

// KeyBytes returns the bytes of the strings that an order reads in a key.
func (h *Heap) KeyBytes(o *Order, key Word) (bytes int) {
	for i := 0; o.strings && i < len(o.criteria); i++ {
		if c := &o.criteria[i]; c.Type == core.StringType {
			bytes += Length(part(h.Words, c, key))
		}
	}
	return bytes
}

func part(words []Word, c *core.Criterion, v Word) Word {
	for _, hop := range c.Path {
		v = words[Index(v)+hop.Index]
	}
	return v
}

// lastAtMost returns the index of the last key in a node's body that is not after key, or else zero. The body is not
// empty.
//
// Where it can, it finds the quarter that holds key, and then the quarter of that. The three probes of each round do
// not wait for each other, so they miss the cache together.
func (h *Heap) lastAtMost(body []Word, o *Order, key Word) (at int) {
	words, flip, stride := h.Words, o.flips[0], 8<<(2*oneIf(len(body) > 32))
	switch o.form {
	case twoWords:
		i, j, flipLow := o.fields[0], o.fields[1], o.flips[1]
		for high, low := words[Index(key)+i]^flip, words[Index(key)+j]^flipLow; stride > 0; stride >>= 2 {
			at += stride * passing(body, at, stride, func(k Word) int {
				return atMost(words[Index(k)+i]^flip, words[Index(k)+j]^flipLow, high, low)
			})
		}
		return at
	case oneString:
		skipped := 0
		if Length(key) > 8 {
			skipped = sharedWords(words, key, body[0], body[len(body)-2])
		}
		word := func(k Word) Word {
			if Length(k) <= 8*skipped { // the empty string, or the map is out of order
				return flip
			}
			return prefix(words, k+Word(skipped)) ^ flip
		}
		wanted := word(key)
		for ; stride > 0; stride >>= 2 {
			at += stride * passing(body, at, stride, func(k Word) int { return oneIf(word(k) <= wanted) })
		}
		if word(body[at]) != wanted || h.compare(o, body[at], key) <= 0 {
			return at
		}
		body, at = body[:at], 0 // later bytes must decide
	}
	for n := len(body) / 2; n > 1; n -= n / 2 {
		at += n &^ 1 & -oneIf(h.compare(o, body[at+n&^1], key) <= 0)
	}
	return at
}

// sharedWords returns how many words three strings begin with, and all go on from.
func sharedWords(words []Word, a, b, c Word) (n int) {
	for most := (min(Length(a), Length(b), Length(c)) - 1) / 8; n < most; n++ {
		if w := words[Index(a)+n]; w != words[Index(b)+n] || w != words[Index(c)+n] {
			break
		}
	}
	return n
}

// passing counts the keys that pass, of the three that lie a stride apart beyond an index.
func passing(body []Word, at, stride int, passes func(key Word) int) (count int) {
	for range 3 {
		at += stride
		inside := (at - len(body)) >> 63
		count += inside & passes(body[at&inside])
	}
	return count
}

// atMost compares two numbers of two words each.
func atMost(high, low, otherHigh, otherLow Word) int {
	_, borrow := bits.Sub64(otherLow, low, 0)
	_, borrow = bits.Sub64(otherHigh, high, borrow)
	return int(borrow ^ 1)
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// compare is state.Compare, without its calls through an interface.
func (h *Heap) compare(o *Order, a, b Word) (sign int) {
	for i := range o.criteria {
		c := &o.criteria[i]
		x, y := part(h.Words, c, a), part(h.Words, c, b)
		switch {
		case x == y:
			continue
		case c.Type == core.StringType:
			sign = h.CompareStrings(x, y)
		case c.Type == core.FloatType:
			sign = cmp.Compare(math.Float64frombits(x), math.Float64frombits(y))
		default:
			sign = 1 - 2*oneIf(int64(x) < int64(y))
		}
		if sign != 0 {
			return sign * (1 - 2*oneIf(c.Descending))
		}
	}
	return 0
}

// CompareStrings returns -1, 0 or 1, as bytes.Compare does.
func (h *Heap) CompareStrings(a, b Word) int {
	shorter := min(Length(a), Length(b))
	for i := range wordsFor(min(shorter, shortString)) {
		if x, y := prefix(h.Words, a+Word(i)), prefix(h.Words, b+Word(i)); x != y {
			return 1 - 2*oneIf(x < y)
		}
	}
	if shorter <= shortString {
		return cmp.Compare(Length(a), Length(b))
	}
	return bytes.Compare(h.Bytes(a), h.Bytes(b))
}

// shortString is the most bytes that are quicker to compare a word at a time.
const shortString = 32

// prefix returns a string's first eight bytes, as a number. The empty string lies at index zero, which holds zero.
func prefix(words []Word, text Word) uint64 {
	return binary.BigEndian.Uint64((*[8]byte)(unsafe.Pointer(&words[Index(text)]))[:])
}
