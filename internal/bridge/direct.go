package bridge

// Most rules look at their argument, do some arithmetic and answer. For these, borrowing a machine and copying the
// argument take several times as long as the rule itself, and copying a long slice to read its first element is
// absurd. So an entry is also translated, as far as it can be, to instructions that work on the Go value where it lies.
//
// That code has no stack, no collector, and no way to fail. When it meets anything out of the ordinary (a map to
// build, an uncaught exception, an overflow, a value that does not fit, a limit in sight) it gives up, and the caller starts
// again on a machine. Up to then it has had no effect, so the machine alone defines what a program does, and reports
// every error. Steps are overestimated, so that a call which would pass its limit always gives up.

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/prim"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/regex"
)

// A Direct is an entry that can run on its Go argument in place. It is safe for use by several goroutines.
type Direct[In, Out any] struct {
	directCode
	idle sync.Pool // of *working[In]
}

// Complete reports whether d gives up only on what is out of the ordinary.
func (d *Direct[In, Out]) Complete() bool { return d.start != nil && !d.partial }

// Outdated reports whether an interface in the argument or a reply has lately held another type than d expects.
func (d *Direct[In, Out]) Outdated() bool { return slices.ContainsFunc(d.guesses, guess.outdated) }

// Run sets *out, which must be zero, and reports whether it finished. If not, *out may hold anything.
// It leaves code that builds lists to RunWithLists, so as to be small enough to inline.
func (d *Direct[In, Out]) Run(ctx context.Context, in *In, out *Out) (finished bool) {
	return d.light && d.run(ctx, nil, unsafe.Pointer(in), unsafe.Pointer(out))
}

// A frame holds the temporaries. The strings come first, so that an offset means the same in a frame of any size.
type frame[Words any] struct {
	texts [maxTexts]string
	words Words
}

// runLarge is apart from run because a frame is cleared on every call, and most rules need only a few words.
//
//go:noinline
func (d *directCode) runLarge(ctx context.Context, argument, result unsafe.Pointer) bool {
	if d.frameWords <= someWords {
		var middling frame[[someWords]state.Word]
		return d.run(ctx, unsafe.Pointer(&middling), argument, result)
	}
	var large frame[[maxWords]state.Word]
	return d.run(ctx, unsafe.Pointer(&large), argument, result)
}

const (
	fewWords  = 8
	someWords = 24
	maxWords  = 128
	maxTexts  = 12
	maxBases  = 22
)

type directCode struct {
	start      *instruction
	numbers    []state.Word
	texts      []string
	guesses    []guess
	frameWords int
	small      bool  // it needs few words, and no strings
	light      bool  // it can run, and needs no workspace
	works      bool  // it needs a workspace
	partial    bool  // some path gives up although nothing has gone wrong
	turns      int64 // how often a call may start, or go round a loop
	allowance  int64 // the steps that it may take besides, for strings' bytes and the like
}

// An address is an offset from one of the frame's pointers. Every operand is one, so that a field of the argument, a
// constant and a temporary are all read alike. That of a Go map is the map's own pointer.
type address struct {
	base   uint8
	offset uintptr
}

// The pointers that every frame begins with.
const (
	frameBase = iota // to its own words
	frameTextsBase
	numbersBase
	textsBase
	inBase
	outBase
	fixedBases
)

func (a address) plus(offset uintptr) address { return address{a.base, a.offset + offset} }

type pointers [maxBases]unsafe.Pointer

func at[T any](bases *pointers, a address) *T { return (*T)(bases.at(a)) }

// goMapAt returns the Go map whose pointer an address is. That may be nil, which Go assumes that no sum is.
func goMapAt[Item any](bases *pointers, a address) map[string]Item {
	return *(*map[string]Item)(unsafe.Pointer(&bases[a.base]))
}

// at trusts the translation, which fails if it needs too many bases.
func (bases *pointers) at(a address) unsafe.Pointer {
	base := (*unsafe.Pointer)(unsafe.Add(unsafe.Pointer(bases), uintptr(a.base)*unsafe.Sizeof(bases[0])))
	return unsafe.Add(*base, a.offset)
}

type opcode uint8

// A test goes on to the next instruction if it holds, and otherwise elsewhere. So does whatever may fail.
const (
	giveUp opcode = iota
	finish
	finishTrue
	jump // during translation alone
	loop // a jump backwards, which takes a turn

	// These go on to the bucket for a's hash.
	pickByWord
	pickByText

	ifWord   // a is not zero
	ifBool   // the Go bool a
	ifWithin // the int a is from low to low + span

	// These tests also set to, as a bool.
	within
	equalInts
	lessInts
	lessEqualInts
	lessFloats
	lessEqualFloats
	equalTexts

	addInts // to = a + b
	subtractInts
	multiplyInts
	addFloats
	multiplyFloats
	floatOfInt // to = a
	scalarOp   // to = op a b, for operands of a kind
	mathOp     // to = the function of the floats a and b

	compareTexts // to = compare a b
	textLength   // to = String.length a
	textByte     // to = a.[b]
	textIndex    // to = where the byte c first is in a, from b on, or -1
	matchText    // to = whether the pattern matches a
	parseText    // to = what op reads from a, and c = whether it could

	// These set the Go string to.
	moveText     // a
	substring    // the c bytes of a from b on
	joinTexts    // its pieces, end to end
	textOfInt    // the digits of a
	flipCase     // op of its one piece
	formatNumber // op of its four pieces
	joinAdded    // the pieces that were added, with a between them

	// These use the workspace. A row has size cells.
	consRow      // the base of to = a link to a new row, in the cell before it; the row links to what a does
	startRows    // the bases of to and a = a new link to nothing
	addRow       // the base of to = a new row, to which the link that it was now leads
	movePointer  // to = a
	storeAddress // the pointer to = the address of a
	searchText   // the base of to = a link to what op finds of the pattern in a
	splitText    // the base of to = a link to the pieces of a between the bytes b
	addPiece     // a, which will have b after it

	moveWord   // to = a
	loadScalar // to = the node's Go scalar a
	loadTime   // to = the microseconds of the node's time or duration a
	whichCase  // to = the tag of the node's Go struct a
	length     // to = the length of the slice a
	mapSize    // to = the length of the Go map a
	point      // the base of to = the address of a
	follow     // the base of to = the Go pointer a, unless it is nil
	element    // the base of to = the address of the node's element b in the slice a, if it has one
	inColumn   // the base of to = the address of element b in the column that begins at a, if it has one
	inGoMap    // the base of to = the address of a copy of what the node's Go map a has for the key b; c = whether it has one
	wordByText // the same for a map from strings to words, whose item goes in the word to
	textByText // or to strings
	lookUp     // to = the row for the key a, or zero
	unbox      // to = the scalar in an interface, or the base of to = its pointer

	storeScalar // the node's Go scalar to = a
	storeTime   // the node's time or duration to = the microseconds a
	storeText   // the Go string to = a, which the host may read all of
	storeBoxed  // the node's interface or Go map to = what the boxing makes
	growSlice   // the base of to = the address of a new last element of the node's slice a
	closeSlice  // the slice to is empty, if it is nil
	allocate    // the base of to = the address of a new value of the pointee

	callHost // to = the host's function of its arguments, or the base of to = its address
)

type instruction struct {
	opcode          opcode
	op              core.Op
	operands        core.Kind
	onlyTests       bool // nothing reads to
	next, otherwise *instruction
	target          int // the index of otherwise, during translation
	to, a, b, c     address
	low, span       uint64 // of a range; span is also the rows of a column
	node            *node
	size            uintptr // of an element, a row or a pattern
	unboxing        *unboxing
	*extras
}

// Extras are what few instructions need.
type extras struct {
	buckets  []*instruction
	pointee  reflect.Type
	pieces   []address
	pattern  *regex.Pattern
	math     func(x, y float64) float64
	textRows map[string]state.Word
	wordRows map[state.Word]state.Word
	host     *directCall
	boxing   *boxing
}

// A directFunction is a pure function of the host's that can be called without a heap.
type directFunction interface {
	shape() (arguments, result *plan)
	callDirect(_ context.Context, _ directArguments, built unsafe.Pointer) (scalar state.Word, other unsafe.Pointer, ok bool)
}

type directArguments [4]struct {
	word state.Word
	text string
}

type directCall struct {
	function  directFunction
	arguments []value  // each a word or a string
	built     *address // of the Go value that stands for them, if they are anything else
	reply     *node
}

type stepMeter struct {
	ctx   context.Context
	left  int64
	turns int64
}

// spend reports whether so many steps were left.
func (m *stepMeter) spend(steps int) bool {
	m.left -= int64(steps)
	return m.left >= 0
}

const turnsPerPoll = 256

// poll reports whether the call may go on.
func (m *stepMeter) poll() bool { return m.left >= 0 && m.turns > 0 && m.ctx.Err() == nil }

// run sets the bases itself, and not through a pointer, so that Go can see that the frame and the argument stay put.
func (d *directCode) run(ctx context.Context, frame, argument, result unsafe.Pointer) bool {
	var few [fewWords]state.Word
	var bases pointers
	switch {
	case frame != nil:
		bases[frameTextsBase], bases[frameBase] = frame, unsafe.Add(frame, maxTexts*textSize)
	case d.small:
		bases[frameBase] = unsafe.Pointer(&few)
	default:
		return d.runLarge(ctx, argument, result)
	}
	bases[inBase], bases[outBase] = argument, result
	bases[numbersBase] = unsafe.Pointer(unsafe.SliceData(d.numbers))
	bases[textsBase] = unsafe.Pointer(unsafe.SliceData(d.texts))
	var meter stepMeter // a composite literal would be built elsewhere and copied, which stalls the processor
	meter.ctx, meter.left, meter.turns = ctx, d.allowance, d.turns
	for in := d.start; ; {
		holds := true
		switch in.opcode {
		case giveUp:
			return false
		case finish:
			return meter.left >= 0
		case finishTrue:
			*(*bool)(bases[outBase]) = true
			return meter.left >= 0
		case loop:
			if meter.turns--; (meter.turns%turnsPerPoll == 0 || meter.left < 0) && !meter.poll() {
				return false
			}
			holds = false
		case pickByWord:
			in = *in.bucket(hashWord(*at[state.Word](&bases, in.a)))
			continue
		case pickByText:
			if !meter.spend(len(*at[string](&bases, in.a))) {
				return false
			}
			in = *in.bucket(hashText(*at[string](&bases, in.a)))
			continue
		case ifWord:
			holds = *at[int64](&bases, in.a) != 0
		case ifBool:
			holds = *at[bool](&bases, in.a)
		case ifWithin:
			holds = *at[uint64](&bases, in.a)-in.low <= in.span
		case within:
			holds = *at[uint64](&bases, in.a)-in.low <= in.span
			*at[state.Word](&bases, in.to) = prim.Bool(holds)
		case equalInts:
			holds = *at[int64](&bases, in.a) == *at[int64](&bases, in.b)
			*at[state.Word](&bases, in.to) = prim.Bool(holds)
		case lessInts:
			holds = *at[int64](&bases, in.a) < *at[int64](&bases, in.b)
			*at[state.Word](&bases, in.to) = prim.Bool(holds)
		case lessEqualInts:
			holds = *at[int64](&bases, in.a) <= *at[int64](&bases, in.b)
			*at[state.Word](&bases, in.to) = prim.Bool(holds)
		case lessFloats:
			holds = *at[float64](&bases, in.a) < *at[float64](&bases, in.b)
			*at[state.Word](&bases, in.to) = prim.Bool(holds)
		case lessEqualFloats:
			holds = *at[float64](&bases, in.a) <= *at[float64](&bases, in.b)
			*at[state.Word](&bases, in.to) = prim.Bool(holds)
		case equalTexts:
			a, b := *at[string](&bases, in.a), *at[string](&bases, in.b)
			if !meter.spend(max(len(a), len(b))) {
				return false
			}
			holds = len(a) == len(b) && (a == "" || ends(a) == ends(b) && (len(a) <= toldByEnds || a == b))
			*at[state.Word](&bases, in.to) = prim.Bool(holds)
		case addInts:
			*at[int64](&bases, in.to), holds = prim.Add(*at[int64](&bases, in.a), *at[int64](&bases, in.b))
		case subtractInts:
			*at[int64](&bases, in.to), holds = prim.Sub(*at[int64](&bases, in.a), *at[int64](&bases, in.b))
		case multiplyInts:
			*at[int64](&bases, in.to), holds = prim.Mul(*at[int64](&bases, in.a), *at[int64](&bases, in.b))
		case addFloats:
			*at[float64](&bases, in.to) = *at[float64](&bases, in.a) + *at[float64](&bases, in.b)
		case multiplyFloats:
			*at[float64](&bases, in.to) = *at[float64](&bases, in.a) * *at[float64](&bases, in.b)
		case floatOfInt:
			*at[float64](&bases, in.to) = float64(*at[int64](&bases, in.a))
		case moveWord:
			*at[state.Word](&bases, in.to) = *at[state.Word](&bases, in.a)
		case follow:
			bases[in.to.base] = *at[unsafe.Pointer](&bases, in.a)
			holds = bases[in.to.base] != nil
		case element:
			slice, index := *at[[]struct{}](&bases, in.a), *at[uint64](&bases, in.b)
			if holds = index < uint64(len(slice)); holds {
				bases[in.to.base] = unsafe.Add(unsafe.Pointer(unsafe.SliceData(slice)), uintptr(index)*in.size)
			}
		case inColumn:
			index := *at[uint64](&bases, in.b)
			if holds = index < in.span; holds {
				bases[in.to.base] = unsafe.Add(bases.at(in.a), uintptr(index)*in.size)
			}
		case point:
			bases[in.to.base] = bases.at(in.a)
		case textLength:
			length := int64(len(*at[string](&bases, in.a)))
			*at[int64](&bases, in.to), holds = length, length <= state.MaxMessage
		case moveText:
			*at[string](&bases, in.to) = *at[string](&bases, in.a)
		case substring:
			text, start, length := *at[string](&bases, in.a), *at[uint64](&bases, in.b), *at[uint64](&bases, in.c)
			if holds = start <= uint64(len(text)) && length <= uint64(len(text))-start; holds {
				meter.left -= int64(length)
				*at[string](&bases, in.to) = text[start:][:length]
			}
		case addRow:
			row := unsafe.Pointer(&bases.workspace().take(&meter, in.size)[0])
			*at[unsafe.Pointer](&bases, in.to), bases[in.to.base] = row, row
		case storeAddress:
			*at[unsafe.Pointer](&bases, in.to) = bases.onHeap(in.a)
		case unbox:
			holds = in.unbox(&meter, &bases)
		default:
			holds = in.rare(&meter, &bases)
		}
		if holds {
			in = in.next
		} else {
			in = in.otherwise
		}
	}
}
