package core

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/decimal"
)

// meanings says each operation in the words of the public library. $1 is its first operand, and $M the module of the
// map that it works on.
var meanings = [opCount]string{
	IntAdd: "$1 + $2", IntSub: "$1 - $2", IntMul: "$1 * $2", IntDiv: "$1 / $2", IntMod: "$1 mod $2",
	WrappingAdd: "Int.wrapping_add $1 $2", WrappingSub: "Int.wrapping_sub $1 $2", WrappingMul: "Int.wrapping_mul $1 $2",
	BitAnd: "$1 land $2", BitOr: "$1 lor $2", BitXor: "$1 lxor $2",
	ShiftLeft: "$1 lsl $2", ShiftRight: "$1 asr $2", ShiftRightLogical: "$1 lsr $2",

	Equal: "$1 = $2", Less: "$1 < $2", LessEqual: "$1 <= $2", Compare: "compare $1 $2",
	CompareIntFloat: "compare (Json.Int $1) (Json.Float $2)",

	FloatAdd: "$1 +. $2", FloatSub: "$1 -. $2", FloatMul: "$1 *. $2", FloatDiv: "$1 /. $2",
	FloatNeg: "Float.neg $1", FloatAbs: "Float.abs $1", FloatSqrt: "Float.sqrt $1", FloatFMA: "Float.fma $1 $2 $3",
	FloatOfInt: "float_of_int $1", IntOfFloat: "int_of_float $1",

	CharCode: "Char.code $1", CharOfCode: "Char.chr $1",

	StringLength:    "String.length $1",
	StringGet:       "String.get $1 $2",
	StringJoin:      "String.concat $1 $2",
	StringSub:       "String.sub $1 $2 $3",
	StringMake:      "String.make $1 $2",
	StringIndex:     "Option.value (String.index_from_opt $1 $2 $3) ~default:(-1)",
	StringLastIndex: "Option.value (String.rindex_from_opt $1 $2 $3) ~default:(-1)",
	StringSplit:     "String.split_on_char $1 $2",
	StringOfChars:   `String.concat "" (List.map (String.make 1) $1)`,
	StringUpper:     "String.uppercase_ascii $1",
	StringLower:     "String.lowercase_ascii $1",
	StringEscape:    "String.escaped $1",
	StringOfInt:     "string_of_int $1",
	ParseInt:        "int_of_string_opt $1",
	ParseFloat:      "float_of_string_opt $1",

	ArrayLength: "Array.length $1", ArrayGet: "Array.get $1 $2", ArrayOfList: "Array.of_list $1",
	ArrayMake: "Array.make $1 $2", ArraySub: "Array.sub $1 $2 $3", ArrayAppend: "Array.append $1 $2",
	ArrayToList: "Array.to_list $1", ArrayOfReversed: "Array.of_list (List.rev $1)",

	VarTable: "Stm.shared $1 $2", VarAt: "Stm.at $1 $2", VarMake: "Stm.make $1", VarGet: "Stm.get $1",
	VarSet: "Stm.set $1 $2", Retry: "Stm.retry ()", Await: "Flow.await $1", CompareCells: "compare $1 $2",

	// The library has no positions, so those operations go by way of a list. $B lists a map's entries, $O is the
	// reverse, and $S is the splice that the prelude defines.
	MapEmpty:     "$M.empty",
	MapSize:      "$M.cardinal $1",
	MapKeyAt:     "fst (List.nth ($B $2) $1)",
	MapValueAt:   "snd (List.nth ($B $2) $1)",
	MapInsertAt:  "$O ($S $1 0 [ ($2, $3) ] ($B $4))",
	MapReplaceAt: "$O ($S $1 1 [ ($2, $3) ] ($B $4))",
	MapRemoveAt:  "$O ($S $1 1 [] ($B $2))",
	MapSub:       "$O (List.take $2 (List.drop $1 ($B $3)))",
	MapBindings:  "$B $1",
	MapOfSorted:  "$O $1",
	MapFind:      "$M.find $1 $2",
	MapFindOpt:   "$M.find_opt $1 $2",
	MapMem:       "$M.mem $1 $2",
	MapAdd:       "$M.add $1 $2 $3",
	MapRemove:    "$M.remove $1 $2",
	MapOfList:    "$O $1",

	// $C is the comparison that the first operand names.
	MapPosition: "(fun signs -> let p = List.length (List.filter (( < ) 0) signs) in if List.mem 0 signs then p else -1 - p) " +
		"(List.map ($C $2) (List.map fst ($B $3)))",
	ListSort: "List.stable_sort $C $2",

	JSONWrite: "(try Stdlib.Ok (Json.to_string (Json.encode $1)) with Stdlib.Invalid_argument why -> " +
		"let start = String.index why ' ' + 1 in Stdlib.Error (String.sub why start (String.length why - start)))",
	JSONRead: "Result.bind (Json.parse $1) Json.decode",

	ExnText: "Printexc.to_string_default $1",

	DecimalOfInt: "Decimal.of_int $1", DecimalCompare: "Decimal.compare $1 $2", IntOfDecimal: "Decimal.to_int Decimal.Down $1",
	DecimalAdd: "Decimal.( + ) $1 $2", DecimalSub: "Decimal.( - ) $1 $2", DecimalMul: "Decimal.( * ) $1 $2",
	DecimalDiv:      "Decimal.div ~places:$1 $2 $3 $4",
	StringOfDecimal: "Decimal.to_string $1",
	ParseDecimal:    "Decimal.of_string_opt $1",

	StringOfInstant: "Time.to_string (Time.of_unix_micros $1)",
	ParseInstant:    "Option.map Time.to_unix_micros (Time.of_string_opt $1)",

	ZoneOffset:    attempt + "Time.to_micros (Time.offset ~zone:$1 (Time.of_unix_micros $2))" + orComplaint,
	DateIn:        attempt + dateParts + "Time.date ~zone:$1 (Time.of_unix_micros $2)" + orComplaint,
	DateAt:        attempt + "Time.to_unix_micros (Time.at ~zone:$4 " + date + " ~hour:$5 ~minute:$6)" + orComplaint,
	DateAddDays:   attempt + dateParts + "Time.add_days " + date + " $4" + orComplaint,
	DateAddMonths: attempt + dateParts + "Time.add_months " + date + " $4" + orComplaint,
	DateWeekday:   attempt + "Time.weekday " + date + orComplaint,

	RegexMatches: attempt + "Regex.matches $1 $2" + orComplaint,
	RegexFind:    attempt + "Option.value (Regex.find $1 $2) ~default:[]" + orComplaint,
	RegexSplit:   attempt + "Regex.split $1 $2" + orComplaint,
}

// Phrases that several meanings share.
const (
	attempt, orComplaint = "(try Stdlib.Ok (", ") with Stdlib.Invalid_argument why -> Stdlib.Error why)"

	date      = "{ Time.year = $1; month = $2; day = $3 }"
	dateParts = "(fun { Time.year; month; day } -> (year, month, day)) @@ "
)

// rounding names the rounding that an operand of DecimalDiv stands for.
func rounding(index Atom, text string) string {
	names := []string{"Half_even", "Half_up", "Down", "Up"}
	if i, known := index.(Int); known && 0 <= i && i < Int(len(names)) {
		return "Decimal." + names[i]
	}
	return "(List.nth Decimal.[ " + strings.Join(names, "; ") + " ] " + text + ")"
}

// decimalOf builds a decimal from its fields, as a literal if they are all known.
func decimalOf(fields []string) string {
	var words [3]uint64
	for i, field := range fields {
		n, err := strconv.ParseInt(strings.Trim(field, "()"), 10, 64)
		if err != nil {
			return "Decimal.of_bits " + strings.Join(fields, " ")
		}
		words[i] = uint64(n)
	}
	return `Decimal.of_string "` + decimal.OfWords(words[0], words[1], words[2]).String() + `"`
}

// setMeanings has those that differ for a set, which in core is a map to unit.
var setMeanings = [opCount]string{
	MapFind:    "Stdlib.ignore ($M.find $1 $2)",
	MapFindOpt: "Option.map Stdlib.ignore ($M.find_opt $1 $2)",
	MapAdd:     "$M.add $1 $3",
}

const spliceName = "splice"

// prelude defines what the meanings need beyond the library, if the program uses any of them.
func (w *printer) prelude() {
	needed := false
	for _, f := range w.Funcs {
		f.Body.Walk(func(e Expr) {
			op, ok := e.(*Primitive)
			needed = needed || ok && strings.Contains(meanings[op.Op], "$S")
		})
	}
	if needed {
		w.paragraph("let ", spliceName, " at removed added entries =")
		w.line("  List.filteri (fun i _ -> i < at) entries @ added @ List.filteri (fun i _ -> i >= at + removed) entries")
	}
}

func (w *printer) primitive(e *Primitive) string {
	args := w.atoms(e.Args)
	switch e.Op {
	case StringConcat:
		return strings.Join(args, " ^ ")
	case FloatMath1, FloatMath2:
		return mathFunction(string(e.Args[0].(String)), args[1:])
	case FormatInt, FormatFloat:
		return formatted(e.Args, args)
	case DecimalDiv:
		args[1] = rounding(e.Args[1], args[1])
	case JSONWrite:
		args[0] = w.annotated(args[0], w.f.TypeOf(e.Args[0]))
	}
	meaning := meanings[e.Op]
	var words []string
	if MapEmpty <= e.Op && e.Op <= MapPosition {
		t := w.f.TypeOf(e.Args[len(e.Args)-1])
		if t.Kind != MapKind {
			t = e.Type
		}
		module := moduleOf(t)
		bindings, add := module+".bindings", module+".add k v m"
		if t.Role == SetRole {
			bindings, add = "(fun s -> List.map (fun k -> (k, ())) ("+module+".elements s))", module+".add k m"
			if setMeanings[e.Op] != "" {
				meaning = setMeanings[e.Op]
			}
		}
		words = []string{"$M", module, "$B", bindings, "$S", spliceName,
			"$O", "List.fold_left (fun m (k, v) -> " + add + ") " + module + ".empty"}
	}
	if e.Op == MapPosition || e.Op == ListSort {
		words = append(words, "$C", w.comparison(w.f.OrderOf(e)))
	}
	for i, arg := range args {
		words = append(words, "$"+strconv.Itoa(i+1), arg)
	}
	text := strings.NewReplacer(words...).Replace(meaning)
	if e.Op == JSONRead {
		return w.annotated(text, e.Type)
	}
	return text
}

// comparison returns a function that compares as order does.
func (w *printer) comparison(order Order) string {
	var left, right []string
	for _, c := range order {
		a, b := "a", "b"
		if c.Descending {
			a, b = b, a
		}
		for _, hop := range c.Path {
			a, b = "("+w.field(hop.Tuple, a, hop.Index)+")", "("+w.field(hop.Tuple, b, hop.Index)+")"
		}
		left, right = append(left, a), append(right, b)
	}
	return "(fun a b -> compare (" + strings.Join(left, ", ") + ") (" + strings.Join(right, ", ") + "))"
}

// mathFunction applies the function that C gives that name.
func mathFunction(name string, args []string) string {
	switch name {
	case "fmod":
		name = "rem"
	case "copysign":
		name = "copy_sign"
	case "nextafter":
		name = "next_after"
	case "ldexp":
		return fmt.Sprintf("Float.ldexp %s (int_of_float (Float.max (-1e4) (Float.min 1e4 %s)))", args[0], args[len(args)-1])
	case "logb":
		return fmt.Sprintf("(if %[1]s <> 0. && Float.is_finite %[1]s then float_of_int (snd (Float.frexp %[1]s) - 1) "+
			"else Float.log (Float.abs %[1]s))", args[0])
	}
	return "Float." + lowerName(name, "unknown") + " " + strings.Join(args, " ")
}

// formatted returns a call of sprintf. The front end makes these operations from formats alone, and so the flags
// and the conversion are a literal.
func formatted(operands []Atom, args []string) string {
	conversion, _ := operands[0].(String)
	last := max(len(conversion)-1, 0)
	sprintf := func(precision string, rest ...string) string {
		format := "%" + string(conversion[:last]) + "*" + precision + string(conversion[last:])
		return "Printf.sprintf " + quote(format, '"') + " " + args[1] + " " + strings.Join(rest, " ")
	}
	without, with := sprintf("", args[3]), sprintf(".*", args[2], args[3])
	switch precision, known := operands[2].(Int); {
	case !known:
		return "(if " + args[2] + " < 0 then " + without + " else " + with + ")"
	case precision < 0:
		return without
	}
	return with
}
