package core

import "sync"

// An Op is a primitive operation. It is stored by name, and one whose behaviour changes must get a new name.
//
// Few of them raise. The library tests the others' preconditions, and breaking one is a fault.
type Op uint8

// The operations.
const (
	// Integer arithmetic is exact: overflow is a fault.
	IntAdd Op = iota
	IntSub
	IntMul
	IntDiv // rounds towards zero; raises Division_by_zero
	IntMod // has the sign of the dividend; raises Division_by_zero
	WrappingAdd
	WrappingSub
	WrappingMul
	BitAnd
	BitOr
	BitXor
	ShiftLeft // bits shifted out are lost; all three shifts take their count modulo 64
	ShiftRight
	ShiftRightLogical

	// Comparisons take two scalars or two strings of one type, and treat nan as IEEE 754 does. Compare gives
	// -1, 0 or 1, with nan equal to itself and below all else.
	Equal
	Less
	LessEqual
	Compare
	CompareIntFloat // exactly, without rounding the int

	FloatAdd
	FloatSub
	FloatMul
	FloatDiv
	FloatNeg
	FloatAbs
	FloatSqrt
	FloatFMA // x * y + z, rounded once
	FloatOfInt
	IntOfFloat // rounds towards zero; nan, or a result out of range, is an overflow fault
	FloatMath1 // the function of C's math.h that a string literal names, such as "floor"
	FloatMath2 // the same with two operands, such as "pow"

	CharCode
	CharOfCode // of a code below 256

	StringLength
	StringGet // raises Invalid_argument "index out of bounds"
	StringConcat
	StringJoin      // separator, pieces
	StringSub       // text, start, length
	StringMake      // length, filler
	StringIndex     // text, start, wanted; -1 if absent
	StringLastIndex // the same, from start downwards
	StringSplit     // separator, text
	StringOfChars
	StringUpper
	StringLower
	StringEscape // as String.escaped
	StringOfInt
	ParseInt
	ParseFloat
	FormatInt   // flags and conversion, such as "+0x"; width, negative to pad on the right; precision or -1; number
	FormatFloat // likewise

	ArrayLength
	ArrayGet // raises Invalid_argument "index out of bounds"
	ArrayOfList
	ArrayOfReversed // a list's items, last first
	ArrayToList
	ArrayMake // length, filler
	ArraySub  // array, start, length
	ArrayAppend

	// A map is a sequence of entries, which these reach by position. The map comes last.
	MapEmpty
	MapSize
	MapKeyAt
	MapValueAt
	MapInsertAt  // position, key, value
	MapReplaceAt // position, key, value
	MapSub       // start, length
	MapRemoveAt
	MapBindings
	MapOfSorted // keeps the order given

	// These reach entries by key, in a Natural map alone.
	MapFind // raises Not_found
	MapFindOpt
	MapMem
	MapAdd
	MapRemove
	MapOfList // the last entry for a key wins

	// These go by an Order, which a literal names.
	MapPosition // of a key, in a map that is in that order; or -1 - p, where p is the position that it would have
	ListSort    // equal items keep their order

	// These follow the boundary's mapping. An Error says what is wrong, and where.
	JSONWrite
	JSONRead

	ExnText // as Printexc.to_string

	// Decimal arithmetic is exact: too many digits or places is an overflow fault.
	DecimalOfInt
	DecimalAdd
	DecimalSub
	DecimalMul
	DecimalDiv // places, the index of a rounding, dividend, and a divisor that is not zero
	DecimalCompare
	IntOfDecimal // rounds towards zero
	StringOfDecimal
	ParseDecimal

	// These count in microseconds, and instants from 1970.
	StringOfInstant
	ParseInstant

	// A date is a year, a month and a day. An Error says what is wrong with it, or with the zone.
	ZoneOffset // zone, instant
	DateIn     // zone, instant
	DateAt     // date, zone, hour, minute
	DateAddDays
	DateAddMonths
	DateWeekday

	// These take a pattern and a text. An Error says what is wrong with the pattern.
	RegexMatches
	RegexFind // the match and its groups, or nothing
	RegexSplit

	// A table is the shared variable of the empty key, under another type name.
	VarTable // a family's name, which is a literal, and its default, which is a Global
	VarAt    // table, key; a key over MaxKey is a fault
	VarMake  // a value over MaxVariable is a fault, as it is for VarTable and VarSet
	VarGet
	VarSet
	Retry        // ends the attempt, and so fits any type
	Await        // retries while the fiber runs; raises Was_cancelled
	CompareCells // two variables or two fibers, by identity: shared ones by family and key, the rest by age

	opCount
)

// The limits on variables.
const (
	MaxKey      = 1 << 10 // the bytes in the key of a shared one
	MaxVariable = 1 << 20 // the Tree measure of what one holds

	MaxFootprint = 256 // the shared ones that an attempt reads or writes
)

// Measure is a quantity that a primitive is charged for, at one step a unit.
type Measure uint8

// The measures, each of one argument unless it says otherwise.
const (
	Bytes     Measure = iota // of a string
	Magnitude                // the absolute value of an int
	Length                   // the elements of a list, an array or a map
	Tree                     // a value unfolded: its strings' bytes, its arrays' and maps' entries, its cases with fields
	AllBytes                 // of every argument
	Shorter                  // the bytes of the shorter of two strings; nothing for scalars
	Joined                   // the bytes of StringJoin's result, and one for each piece
	Scanned                  // the bytes that a search passes over, at most those of the string; charged afterwards
	Descent                  // MapHeight, whatever the arguments
	Search                   // MapHeight times one more than the bytes of a key's strings
	Sorting                  // the Search of each key in a list of entries
	Locating                 // Search, of just the strings that the operation's Order reads in a key
	Ranking                  // for each item of a list, MapHeight a criterion of the Order, and the bytes that it reads
	Flat                     // FlatSteps, whatever the arguments
	Crossed                  // a pattern's size, with its counted repeats written out, a text's bytes, and their product
	Places                   // of a float: about how far its first digit lies from the point, at most MaxPlaces
)

// FlatSteps is the charge for an operation whose work is bounded, but far more than an instruction's.
const FlatSteps = 16

// MaxPlaces is the Places of the smallest float.
const MaxPlaces = 1073 / 3

// MapHeight is the steps that reaching an entry costs. It is fixed, so that no step count depends on a tree's shape.
const MapHeight = 16

// A Charge is one Measure of the argument at index Arg.
type Charge struct {
	Measure Measure
	Arg     int
}

// An OpInfo describes an Op, to the checkers and to both machines.
type OpInfo struct {
	Name string

	// Signature gives the types of the arguments and the result. A letter stands for any type, the same each time,
	// except that s stands for a scalar or a string, c for a variable or a fiber, and n for the keys of a Natural map.
	// "..." repeats the argument before it.
	Signature string

	// Charges are taken before the work is done, beyond the one step that the caller's weight includes.
	Charges []Charge

	Does   Doings
	Raises bool
	Total  bool // it neither raises nor faults, limits aside, so it may be dropped if its result is unused
}

var ops = [opCount]OpInfo{
	IntAdd:            {Name: "int_add", Signature: "int, int -> int"},
	IntSub:            {Name: "int_sub", Signature: "int, int -> int"},
	IntMul:            {Name: "int_mul", Signature: "int, int -> int"},
	IntDiv:            {Name: "int_div", Signature: "int, int -> int", Raises: true},
	IntMod:            {Name: "int_mod", Signature: "int, int -> int", Raises: true},
	WrappingAdd:       {Name: "wrapping_add", Signature: "int, int -> int", Total: true},
	WrappingSub:       {Name: "wrapping_sub", Signature: "int, int -> int", Total: true},
	WrappingMul:       {Name: "wrapping_mul", Signature: "int, int -> int", Total: true},
	BitAnd:            {Name: "bit_and", Signature: "int, int -> int", Total: true},
	BitOr:             {Name: "bit_or", Signature: "int, int -> int", Total: true},
	BitXor:            {Name: "bit_xor", Signature: "int, int -> int", Total: true},
	ShiftLeft:         {Name: "shift_left", Signature: "int, int -> int", Total: true},
	ShiftRight:        {Name: "shift_right", Signature: "int, int -> int", Total: true},
	ShiftRightLogical: {Name: "shift_right_logical", Signature: "int, int -> int", Total: true},

	Equal:           {Name: "equal", Signature: "s, s -> bool", Charges: []Charge{{Shorter, 0}}, Total: true},
	Less:            {Name: "less", Signature: "s, s -> bool", Charges: []Charge{{Shorter, 0}}, Total: true},
	LessEqual:       {Name: "less_equal", Signature: "s, s -> bool", Charges: []Charge{{Shorter, 0}}, Total: true},
	Compare:         {Name: "compare", Signature: "s, s -> int", Charges: []Charge{{Shorter, 0}}, Total: true},
	CompareIntFloat: {Name: "compare_int_float", Signature: "int, float -> int", Total: true},

	FloatAdd:   {Name: "float_add", Signature: "float, float -> float", Total: true},
	FloatSub:   {Name: "float_sub", Signature: "float, float -> float", Total: true},
	FloatMul:   {Name: "float_mul", Signature: "float, float -> float", Total: true},
	FloatDiv:   {Name: "float_div", Signature: "float, float -> float", Total: true},
	FloatNeg:   {Name: "float_neg", Signature: "float -> float", Total: true},
	FloatAbs:   {Name: "float_abs", Signature: "float -> float", Total: true},
	FloatSqrt:  {Name: "float_sqrt", Signature: "float -> float", Total: true},
	FloatFMA:   {Name: "float_fma", Signature: "float, float, float -> float", Total: true},
	FloatOfInt: {Name: "float_of_int", Signature: "int -> float", Total: true},
	IntOfFloat: {Name: "int_of_float", Signature: "float -> int"},
	FloatMath1: {Name: "float_math1", Signature: "string, float -> float", Charges: []Charge{{Flat, 0}}, Total: true},
	FloatMath2: {Name: "float_math2", Signature: "string, float, float -> float", Charges: []Charge{{Flat, 0}}, Total: true},

	CharCode:   {Name: "char_code", Signature: "char -> int", Total: true},
	CharOfCode: {Name: "char_of_code", Signature: "int -> char"},

	StringLength:    {Name: "string_length", Signature: "string -> int", Total: true},
	StringGet:       {Name: "string_get", Signature: "string, int -> char", Raises: true},
	StringConcat:    {Name: "string_concat", Signature: "string, string, ... -> string", Charges: []Charge{{AllBytes, 0}}, Total: true},
	StringJoin:      {Name: "string_join", Signature: "string, list(string) -> string", Charges: []Charge{{Joined, 1}}, Total: true},
	StringSub:       {Name: "string_sub", Signature: "string, int, int -> string", Charges: []Charge{{Magnitude, 2}}},
	StringMake:      {Name: "string_make", Signature: "int, char -> string", Charges: []Charge{{Magnitude, 0}}},
	StringIndex:     {Name: "string_index", Signature: "string, int, char -> int", Charges: []Charge{{Scanned, 0}}},
	StringLastIndex: {Name: "string_last_index", Signature: "string, int, char -> int", Charges: []Charge{{Scanned, 0}}},
	StringSplit:     {Name: "string_split", Signature: "char, string -> list(string)", Charges: []Charge{{Bytes, 1}}, Total: true},
	StringOfChars:   {Name: "string_of_chars", Signature: "list(char) -> string", Charges: []Charge{{Length, 0}}, Total: true},
	StringUpper:     {Name: "string_upper", Signature: "string -> string", Charges: []Charge{{Bytes, 0}}, Total: true},
	StringLower:     {Name: "string_lower", Signature: "string -> string", Charges: []Charge{{Bytes, 0}}, Total: true},
	StringEscape:    {Name: "string_escape", Signature: "string -> string", Charges: []Charge{{Bytes, 0}}, Total: true},
	StringOfInt:     {Name: "string_of_int", Signature: "int -> string", Total: true},
	ParseInt:        {Name: "parse_int", Signature: "string -> option(int)", Charges: []Charge{{Bytes, 0}}, Total: true},
	ParseFloat:      {Name: "parse_float", Signature: "string -> option(float)", Charges: []Charge{{Bytes, 0}}, Total: true},
	FormatInt:       {Name: "format_int", Signature: "string, int, int, int -> string", Charges: []Charge{{Magnitude, 1}, {Magnitude, 2}}},
	FormatFloat:     {Name: "format_float", Signature: "string, int, int, float -> string", Charges: []Charge{{Magnitude, 1}, {Magnitude, 2}, {Places, 3}}},

	ArrayLength:     {Name: "array_length", Signature: "array(a) -> int", Total: true},
	ArrayGet:        {Name: "array_get", Signature: "array(a), int -> a", Raises: true},
	ArrayOfList:     {Name: "array_of_list", Signature: "list(a) -> array(a)", Charges: []Charge{{Length, 0}}, Total: true},
	ArrayOfReversed: {Name: "array_of_reversed", Signature: "list(a) -> array(a)", Charges: []Charge{{Length, 0}}, Total: true},
	ArrayToList:     {Name: "array_to_list", Signature: "array(a) -> list(a)", Charges: []Charge{{Length, 0}}, Total: true},
	ArrayMake:       {Name: "array_make", Signature: "int, a -> array(a)", Charges: []Charge{{Magnitude, 0}}},
	ArraySub:        {Name: "array_sub", Signature: "array(a), int, int -> array(a)", Charges: []Charge{{Magnitude, 2}}},
	ArrayAppend:     {Name: "array_append", Signature: "array(a), array(a) -> array(a)", Charges: []Charge{{Length, 0}, {Length, 1}}, Total: true},

	MapEmpty:     {Name: "map_empty", Signature: "unit -> map(k, v)", Total: true},
	MapSize:      {Name: "map_size", Signature: "map(k, v) -> int", Total: true},
	MapKeyAt:     {Name: "map_key_at", Signature: "int, map(k, v) -> k", Charges: []Charge{{Descent, 0}}},
	MapValueAt:   {Name: "map_value_at", Signature: "int, map(k, v) -> v", Charges: []Charge{{Descent, 0}}},
	MapInsertAt:  {Name: "map_insert_at", Signature: "int, k, v, map(k, v) -> map(k, v)", Charges: []Charge{{Descent, 0}}},
	MapReplaceAt: {Name: "map_replace_at", Signature: "int, k, v, map(k, v) -> map(k, v)", Charges: []Charge{{Descent, 0}}},
	MapRemoveAt:  {Name: "map_remove_at", Signature: "int, map(k, v) -> map(k, v)", Charges: []Charge{{Descent, 0}}},
	MapSub:       {Name: "map_sub", Signature: "int, int, map(k, v) -> map(k, v)", Charges: []Charge{{Descent, 0}}},
	MapBindings:  {Name: "map_bindings", Signature: "map(k, v) -> list(pair(k, v))", Charges: []Charge{{Length, 0}}, Total: true},
	MapOfSorted:  {Name: "map_of_sorted", Signature: "list(pair(k, v)) -> map(k, v)", Charges: []Charge{{Length, 0}}, Total: true},

	MapFind:    {Name: "map_find", Signature: "n, map(n, v) -> v", Charges: []Charge{{Search, 0}}, Raises: true},
	MapFindOpt: {Name: "map_find_opt", Signature: "n, map(n, v) -> option(v)", Charges: []Charge{{Search, 0}}, Total: true},
	MapMem:     {Name: "map_mem", Signature: "n, map(n, v) -> bool", Charges: []Charge{{Search, 0}}, Total: true},
	MapAdd:     {Name: "map_add", Signature: "n, v, map(n, v) -> map(n, v)", Charges: []Charge{{Search, 0}}, Total: true},
	MapRemove:  {Name: "map_remove", Signature: "n, map(n, v) -> map(n, v)", Charges: []Charge{{Search, 0}}, Total: true},
	MapOfList:  {Name: "map_of_list", Signature: "list(pair(n, v)) -> map(n, v)", Charges: []Charge{{Sorting, 0}}, Total: true},

	MapPosition: {Name: "map_position", Signature: "string, k, map(k, v) -> int", Charges: []Charge{{Locating, 1}}, Total: true},
	ListSort:    {Name: "list_sort", Signature: "string, list(a) -> list(a)", Charges: []Charge{{Ranking, 1}}, Total: true},

	JSONWrite: {Name: "json_write", Signature: "a -> result(string, string)", Charges: []Charge{{Tree, 0}}, Total: true},
	JSONRead:  {Name: "json_read", Signature: "string -> result(a, string)", Charges: []Charge{{Bytes, 0}}, Total: true},

	ExnText: {Name: "exn_text", Signature: "exn -> string", Charges: []Charge{{Tree, 0}}, Total: true},

	DecimalOfInt:    {Name: "decimal_of_int", Signature: "int -> decimal", Total: true},
	DecimalAdd:      {Name: "decimal_add", Signature: "decimal, decimal -> decimal", Charges: []Charge{{Flat, 0}}},
	DecimalSub:      {Name: "decimal_sub", Signature: "decimal, decimal -> decimal", Charges: []Charge{{Flat, 0}}},
	DecimalMul:      {Name: "decimal_mul", Signature: "decimal, decimal -> decimal", Charges: []Charge{{Flat, 0}}},
	DecimalDiv:      {Name: "decimal_div", Signature: "int, int, decimal, decimal -> decimal", Charges: []Charge{{Flat, 0}}},
	DecimalCompare:  {Name: "decimal_compare", Signature: "decimal, decimal -> int", Charges: []Charge{{Flat, 0}}, Total: true},
	IntOfDecimal:    {Name: "int_of_decimal", Signature: "decimal -> int", Charges: []Charge{{Flat, 0}}},
	StringOfDecimal: {Name: "string_of_decimal", Signature: "decimal -> string", Charges: []Charge{{Flat, 0}}, Total: true},
	ParseDecimal:    {Name: "parse_decimal", Signature: "string -> option(decimal)", Charges: []Charge{{Flat, 0}, {Bytes, 0}}, Total: true},

	StringOfInstant: {Name: "string_of_instant", Signature: "int -> string", Charges: []Charge{{Flat, 0}}, Total: true},
	ParseInstant:    {Name: "parse_instant", Signature: "string -> option(int)", Charges: []Charge{{Flat, 0}, {Bytes, 0}}, Total: true},

	ZoneOffset:    {Name: "zone_offset", Signature: "string, int -> result(int, string)", Charges: []Charge{{Flat, 0}, {Bytes, 0}}, Total: true},
	DateIn:        {Name: "date_in", Signature: "string, int -> result(date, string)", Charges: []Charge{{Flat, 0}, {Bytes, 0}}, Total: true},
	DateAt:        {Name: "date_at", Signature: "int, int, int, string, int, int -> result(int, string)", Charges: []Charge{{Flat, 0}, {Bytes, 3}}, Total: true},
	DateAddDays:   {Name: "date_add_days", Signature: "int, int, int, int -> result(date, string)", Charges: []Charge{{Flat, 0}}, Total: true},
	DateAddMonths: {Name: "date_add_months", Signature: "int, int, int, int -> result(date, string)", Charges: []Charge{{Flat, 0}}, Total: true},
	DateWeekday:   {Name: "date_weekday", Signature: "int, int, int -> result(int, string)", Charges: []Charge{{Flat, 0}}, Total: true},

	RegexMatches: {Name: "regex_matches", Signature: "string, string -> result(bool, string)", Charges: []Charge{{Flat, 0}, {Crossed, 0}}, Total: true},
	RegexFind:    {Name: "regex_find", Signature: "string, string -> result(list(string), string)", Charges: []Charge{{Flat, 0}, {Crossed, 0}}, Total: true},
	RegexSplit:   {Name: "regex_split", Signature: "string, string -> result(list(string), string)", Charges: []Charge{{Flat, 0}, {Crossed, 0}}, Total: true},

	VarTable:     {Name: "var_table", Signature: "string, a -> table(a)", Charges: []Charge{{Tree, 1}}},
	VarAt:        {Name: "var_at", Signature: "table(a), string -> var(a)"},
	VarMake:      {Name: "var_make", Signature: "a -> var(a)", Charges: []Charge{{Tree, 0}}, Does: DoesMake},
	VarGet:       {Name: "var_get", Signature: "var(a) -> a", Does: DoesStm},
	VarSet:       {Name: "var_set", Signature: "var(a), a -> unit", Charges: []Charge{{Tree, 1}}, Does: DoesStm},
	Retry:        {Name: "retry", Signature: "unit -> a", Does: DoesStm},
	Await:        {Name: "await", Signature: "fiber(a) -> a", Does: DoesStm, Raises: true},
	CompareCells: {Name: "compare_cells", Signature: "c, c -> int", Total: true},
}

// OnCells reports whether op works on variables or fibers, for which each machine has code of its own.
func (op Op) OnCells() bool { return VarTable <= op && op <= CompareCells }

// Info describes op.
func (op Op) Info() *OpInfo { return &ops[op] }

func (op Op) String() string { return ops[op].Name }

var opsByName = sync.OnceValue(func() map[string]Op {
	byName := make(map[string]Op, opCount)
	for op := range opCount {
		byName[ops[op].Name] = op
	}
	return byName
})

// OpNamed returns the operation of that name.
func OpNamed(name string) (Op, bool) {
	op, ok := opsByName()[name]
	return op, ok
}
