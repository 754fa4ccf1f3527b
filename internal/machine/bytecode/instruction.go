package bytecode

// A Register is an index into a frame. A function's parameters are its first registers, and the word just below them
// is its Link.
type Register = uint32

// An Instruction is an operation and its operands. It is wide, so that any constant fits and no operand needs decoding.
type Instruction struct {
	Op         Op
	A, B, C, D uint32
	J          int32 // where to jump, in bytes from this instruction
	K          Word
}

// Size is the bytes in an Instruction.
const Size = 32

// Target returns the index of the instruction that in, which is at pc, may jump to.
func (in *Instruction) Target(pc int) int { return pc + int(in.J)/Size }

// A Link is how a function returns. Its low half is the call, in bytes from the start of the code, and its high
// half is how many words the caller's frame lies below. The result takes the link's place.
type Link Word

// The marks of a link that a collection or a save has passed: the frames below it have not run since.
const (
	Traced Link = 1 << iota
	Saved
)

// NewLink returns the link left by the call at pc, whose callee's frame begins so many words up.
func NewLink(pc, words int) Link { return Link(words)<<32 | Link(pc*Size) }

// Offset returns the place of the call, in bytes.
func (l Link) Offset() uint32 { return uint32(l &^ (Traced | Saved)) }

// Call returns the index of the call that left l.
func (l Link) Call() int { return int(l.Offset() / Size) }

// Words returns the distance down to the caller's frame.
func (l Link) Words() int { return int(l >> 32) }

// An Op is a kind of Instruction. Below, a to d stand for the registers that A to D name.
type Op uint8

// The operations. One whose name begins with If goes on when its condition holds, and otherwise jumps.
const (
	Unreachable Op = iota // a fault
	Halt                  // the outermost function has returned

	Enter     // heads a function: charge K steps and make room for A registers; a call does this by itself
	Call0     // a = the link K; enter the function at J, with its frame just above a
	Call1     // the same, with b as the first argument
	Call2     // with b and c
	Call3     // with b, c and d
	Return    // return a
	ReturnK   // return K
	Jump      // to an Enter, this is a tail call
	JumpMove  // a = b; c = d; jump
	Loop      // charge K steps and jump: a function's tail call of itself
	LoopMove  // a = b; Loop
	LoopMove2 // a = b; c = d; Loop
	Switch    // take the Jump that lies min(a's description - K, C) + 1 further on

	IfEqual         // a = b, as integers
	IfUnequal       // a <> b
	IfLess          // a < b
	IfAtMost        // a <= b
	IfEqualK        // a = K
	IfUnequalK      // a <> K
	IfLessK         // a < K
	IfGreaterK      // a > K
	IfFloatEqual    // a = b, as floats
	IfFloatLess     // a < b
	IfFloatAtMost   // a <= b
	IfFloatLessK    // a < K
	IfFloatGreaterK // a > K
	IfSameText      // a = b, as strings
	IfCase          // a's description is K
	IfCaseField     // the same, and then b = a's field D
	IfCaseFields    // the same, and then b, c = a's fields D and D+1

	Move   // a = b
	Move2  // a = b; c = d
	Load   // a = K
	Global // a = global K
	Field  // a = b's field K
	Fields // a, c = b's fields K and D

	Reserve // make room for K words, so that a series of News builds one value
	New1    // a = K + the index of a new word, b
	New2    // of new words b and c
	New3    // of new words b, c and d

	Add             // a = b + c; this and the next nine may overflow or divide by zero
	Subtract        // a = b - c
	Multiply        // a = b * c
	Divide          // a = b / c
	Remainder       // a = b mod c
	AddK            // a = b + K
	SubtractFromK   // a = K - b
	MultiplyK       // a = b * K
	DivideK         // a = b / D, where K and C are D's reciprocal and shift
	RemainderK      // a = b mod D, likewise
	WrapAdd         // a = b + c, modulo 2^64
	WrapSubtract    // a = b - c
	WrapMultiply    // a = b * c
	WrapAddK        // a = b + K
	WrapMultiplyK   // a = b * K
	And             // a = b land c
	AndK            // a = b land K
	Or              // a = b lor c
	Xor             // a = b lxor c
	ShiftLeft       // a = b lsl c
	ShiftLeftK      // a = b lsl K
	ShiftRight      // a = b asr c
	ShiftRightK     // a = b asr K
	ShiftLogical    // a = b lsr c
	ShiftLogicalK   // a = b lsr K
	Compare         // a = compare b c, as integers
	FloatCompare    // a = compare b c, as floats
	FloatAdd        // a = b +. c
	FloatSubtract   // a = b -. c
	FloatMultiply   // a = b *. c
	FloatDivide     // a = b /. c
	FloatAddK       // a = b +. K
	FloatMultiplyK  // a = b *. K
	FloatDivideK    // a = b /. K
	FloatFromK      // a = K -. b
	FloatIntoK      // a = K /. b
	FloatNegate     // a = -. b
	FloatSquareRoot // a = sqrt b
	FloatOfInt      // a = float b
	IntOfFloat      // a = truncate b
	CharOfCode      // a = b, which is below 256
	Length          // a = the length in b's description, whose mask is K
	Byte            // a = b.[c]
	Element         // a = b.(c)
	KeyAt           // a = the key at position b in the map c

	Primitive  // a = the result of operation K
	Request    // a = the host's answer to operation K
	Raise      // raise a
	RaiseAgain // raise a, as from where it began
	MemoFind   // if table K has the parameters, a = their result and jump; else a memoised call begins
	MemoRecord // enter a in table K, under the parameters
	MemoLeave  // a memoised call ends

	Control    // a = the value of the control form K, which the scheduler performs
	EndAttempt // the body of a transaction has returned a
	Cell       // a = the result of operation K, on variables or fibers
	Mark       // a try begins: mark the write log
	Choose     // an or_else begins: mark the write log, and jump on a retry
	Unmark     // either has returned: drop its mark
	RollBack   // a try has caught: go back to its mark

	// Each of these stands for the first operation in its name, where the next instruction is the second.
	AddKCall1
	AddKCall2
	AddKCall3
	AddKLoop
	AddKLoopMove
	AddReturn  // of the sum
	New2Return // of the new value

	opCount
	firstPair = AddKCall1
)

type pair struct{ first, next Op }

var pairs = [opCount - firstPair]pair{
	{AddK, Call1}, {AddK, Call2}, {AddK, Call3}, {AddK, Loop}, {AddK, LoopMove}, {Add, Return}, {New2, Return},
}

// Alone returns the operation that op stands for.
func (op Op) Alone() Op {
	if op >= firstPair {
		return pairs[op-firstPair].first
	}
	return op
}

func (op Op) info() *opInfo { return &ops[op.Alone()] }

// An opInfo names an operation and its operands: a to d are registers, A to D and K numbers, and J a jump.
type opInfo struct {
	name, operands string
	ends           bool // the next instruction does not follow from it
}

var ops = [firstPair]opInfo{
	Unreachable: {"unreachable", "", true},
	Halt:        {"halt", "", true},

	Enter:     {"enter", "AK", false},
	Call0:     {"call", "aJ", false},
	Call1:     {"call", "abJ", false},
	Call2:     {"call", "abcJ", false},
	Call3:     {"call", "abcdJ", false},
	Return:    {"return", "a", true},
	ReturnK:   {"return", "K", true},
	Jump:      {"jump", "J", true},
	JumpMove:  {"jump", "abcdJ", true},
	Loop:      {"loop", "KJ", true},
	LoopMove:  {"loop", "abKJ", true},
	LoopMove2: {"loop", "abcdKJ", true},
	Switch:    {"switch", "aCK", true},

	IfEqual:         {"if_equal", "abJ", false},
	IfUnequal:       {"if_unequal", "abJ", false},
	IfLess:          {"if_less", "abJ", false},
	IfAtMost:        {"if_at_most", "abJ", false},
	IfEqualK:        {"if_equal", "aKJ", false},
	IfUnequalK:      {"if_unequal", "aKJ", false},
	IfLessK:         {"if_less", "aKJ", false},
	IfGreaterK:      {"if_greater", "aKJ", false},
	IfFloatEqual:    {"if_float_equal", "abJ", false},
	IfFloatLess:     {"if_float_less", "abJ", false},
	IfFloatAtMost:   {"if_float_at_most", "abJ", false},
	IfFloatLessK:    {"if_float_less", "aKJ", false},
	IfFloatGreaterK: {"if_float_greater", "aKJ", false},
	IfSameText:      {"if_same_text", "abJ", false},
	IfCase:          {"if_case", "aKJ", false},
	IfCaseField:     {"if_case", "abDKJ", false},
	IfCaseFields:    {"if_case", "abcDKJ", false},

	Move:   {"move", "ab", false},
	Move2:  {"move", "abcd", false},
	Load:   {"load", "aK", false},
	Global: {"global", "aK", false},
	Field:  {"field", "abK", false},
	Fields: {"fields", "acbKD", false},

	Reserve: {"reserve", "K", false},
	New1:    {"new", "abK", false},
	New2:    {"new", "abcK", false},
	New3:    {"new", "abcdK", false},

	Add:             {"add", "abc", false},
	Subtract:        {"subtract", "abc", false},
	Multiply:        {"multiply", "abc", false},
	Divide:          {"divide", "abc", false},
	Remainder:       {"remainder", "abc", false},
	AddK:            {"add", "abK", false},
	SubtractFromK:   {"subtract", "aKb", false},
	MultiplyK:       {"multiply", "abK", false},
	DivideK:         {"divide", "abD", false},
	RemainderK:      {"remainder", "abD", false},
	WrapAdd:         {"wrap_add", "abc", false},
	WrapSubtract:    {"wrap_subtract", "abc", false},
	WrapMultiply:    {"wrap_multiply", "abc", false},
	WrapAddK:        {"wrap_add", "abK", false},
	WrapMultiplyK:   {"wrap_multiply", "abK", false},
	And:             {"and", "abc", false},
	AndK:            {"and", "abK", false},
	Or:              {"or", "abc", false},
	Xor:             {"xor", "abc", false},
	ShiftLeft:       {"shift_left", "abc", false},
	ShiftLeftK:      {"shift_left", "abK", false},
	ShiftRight:      {"shift_right", "abc", false},
	ShiftRightK:     {"shift_right", "abK", false},
	ShiftLogical:    {"shift_logical", "abc", false},
	ShiftLogicalK:   {"shift_logical", "abK", false},
	Compare:         {"compare", "abc", false},
	FloatCompare:    {"float_compare", "abc", false},
	FloatAdd:        {"float_add", "abc", false},
	FloatSubtract:   {"float_subtract", "abc", false},
	FloatMultiply:   {"float_multiply", "abc", false},
	FloatDivide:     {"float_divide", "abc", false},
	FloatAddK:       {"float_add", "abK", false},
	FloatMultiplyK:  {"float_multiply", "abK", false},
	FloatDivideK:    {"float_divide", "abK", false},
	FloatFromK:      {"float_subtract", "aKb", false},
	FloatIntoK:      {"float_divide", "aKb", false},
	FloatNegate:     {"float_negate", "ab", false},
	FloatSquareRoot: {"float_square_root", "ab", false},
	FloatOfInt:      {"float_of_int", "ab", false},
	IntOfFloat:      {"int_of_float", "ab", false},
	CharOfCode:      {"char_of_code", "ab", false},
	Length:          {"length", "ab", false},
	Byte:            {"byte", "abc", false},
	Element:         {"element", "abc", false},
	KeyAt:           {"key_at", "abc", false},

	Primitive:  {"primitive", "aK", false},
	Request:    {"request", "aK", false},
	Raise:      {"raise", "a", true},
	RaiseAgain: {"raise_again", "a", true},
	MemoFind:   {"memo_find", "aKJ", false},
	MemoRecord: {"memo_record", "aK", false},
	MemoLeave:  {"memo_leave", "", false},

	Control:    {"control", "aK", false},
	EndAttempt: {"end_attempt", "a", true},
	Cell:       {"cell", "aK", false},
	Mark:       {"mark", "", false},
	Choose:     {"choose", "J", false},
	Unmark:     {"unmark", "", false},
	RollBack:   {"roll_back", "", false},
}

// field returns the operand that a letter from a to d names, in either case.
func (in *Instruction) field(letter rune) uint32 {
	return [...]uint32{in.A, in.B, in.C, in.D}[(letter|' ')-'a']
}

func (op Op) calls() bool { return Call0 <= op && op <= Call3 }

// reach returns the number of registers that a frame needs for in.
func (in *Instruction) reach() uint64 {
	var reach uint64
	for _, letter := range in.Op.info().operands {
		if letter >= 'a' {
			reach = max(reach, uint64(in.field(letter))+1)
		}
	}
	if in.Op.calls() {
		reach = max(reach, uint64(in.A)+1+uint64(in.Op-Call0))
	}
	return reach
}
