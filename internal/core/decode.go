package core

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/tarry/tarry/internal/diag"
)

// A decoder reads what an encoder wrote, method for method. It sees to it that every reference resolves and every
// span lies in its file, and leaves the rest to Check.
//
// Go evaluates the calls in a composite literal from left to right, which is the order of the bytes.
type decoder struct {
	Program
	data []byte

	texts  []string
	files  []*diag.File
	places []*Place // the first is nil
	labels Label    // those of this function so far
	depth  int
}

func decode(data []byte) (_ *Program, err error) {
	defer catch(&err)
	d := &decoder{data: data, places: []*Place{nil}}
	d.program()
	if len(d.data) > 0 {
		d.fail("it goes on past its end")
	}
	p := d.Program
	return &p, nil
}

func (d *decoder) fail(reason string) {
	panic(refusal{fmt.Errorf("%s, %d bytes from the end", reason, len(d.data))})
}

func (d *decoder) take(n int) []byte {
	if n <= 0 || n > len(d.data) {
		d.fail("it is cut short, or a number is too long")
	}
	taken := d.data[:n]
	d.data = d.data[n:]
	return taken
}

// below reads a number that is less than limit.
func (d *decoder) below(limit int) int {
	n, size := binary.Uvarint(d.data)
	if d.take(size); n >= uint64(limit) {
		d.fail("a number is out of range")
	}
	return int(n)
}

func (d *decoder) signed() int64 {
	n, size := binary.Varint(d.data)
	d.take(size)
	return n
}

func (d *decoder) number() int   { return d.below(math.MaxInt32) }
func (d *decoder) flag() bool    { return d.below(2) == 1 }
func (d *decoder) variable() Var { return Var(d.number()) }
func (d *decoder) typeID() *Type { return readID(d, d.Types) }

// count reads the number of some items that take a byte each, at least.
func (d *decoder) count() int { return d.below(len(d.data)) }

func readID[T any](d *decoder, among []T) T { return among[d.below(len(among))] }

// readList makes room only for the items that it has read, since each of many nested lists may claim to be long.
func readList[T any](d *decoder, read func() T) []T {
	var items []T
	for range d.count() {
		items = append(items, read())
	}
	return items
}

// readShared reads an index into seen, and then the item itself if it is a new one.
func readShared[T any](d *decoder, seen *[]T, read func() T) T {
	index := d.below(len(*seen) + 1)
	if index == len(*seen) {
		*seen = append(*seen, read())
	}
	return (*seen)[index]
}

func (d *decoder) text() string {
	return readShared(d, &d.texts, func() string {
		if length := d.count(); length > 0 {
			return string(d.take(length))
		}
		return ""
	})
}

func (d *decoder) span() diag.Span {
	if !d.flag() {
		return diag.Span{}
	}
	file := readShared(d, &d.files, func() *diag.File { return &diag.File{Name: d.text(), Text: d.text()} })
	size := min(len(file.Text), math.MaxInt32-1)
	start := d.below(size + 1)
	return diag.Span{File: file, Start: int32(start), End: int32(start + d.below(size-start+1))}
}

func (d *decoder) place() *Place {
	p := readID(d, d.places)
	for range d.count() {
		p = &Place{Span: d.span(), Func: d.text(), Caller: p}
		d.places = append(d.places, p)
	}
	return p
}

func (d *decoder) program() {
	d.Types = append(d.Types, BasicTypes[:]...)
	for range d.count() {
		d.Types = append(d.Types, new(Type))
	}
	for range d.count() {
		d.Funcs = append(d.Funcs, new(Func))
	}
	for _, t := range d.Types[len(BasicTypes):] {
		*t = d.declaration()
	}
	d.Exn = d.typeID()
	d.Externals = readList(d, d.external)
	d.Globals = readList(d, func() *Global { return &Global{Name: d.text(), Init: readID(d, d.Funcs)} })
	for _, f := range d.Funcs {
		*f = d.function()
	}
	d.Entries = readList(d, func() *Entry {
		entry := &Entry{Name: d.text(), Func: readID(d, d.Funcs)}
		if d.flag() {
			entry.Cost = d.certificate()
		}
		return entry
	})
}

func (d *decoder) certificate() *Certificate {
	return &Certificate{
		Verdict: Verdict(d.below(int(Uncertified) + 1)), Quantities: readList(d, d.quantity), Terms: readList(d, d.term),
	}
}

func (d *decoder) quantity() Quantity {
	q := Quantity{Kind: QuantityKind(d.below(int(Magnitudes) + 1)), Name: d.text(), Path: readList(d, d.number)}
	if q.Kind == Size {
		q.Of = d.typeID()
	}
	q.Sum = readList(d, d.term)
	q.Fields = readList(d, func() FieldOf { return FieldOf{Holder: d.typeID(), Tag: d.number(), Index: d.number()} })
	return q
}

func (d *decoder) term() Term { return Term{Coefficient: d.signed(), Factors: readList(d, d.number)} }

func (d *decoder) declaration() Type {
	return Type{
		Kind: Kind(d.below(math.MaxUint8)), Role: Role(d.below(math.MaxUint8)), Name: d.text(), Natural: d.flag(),
		Args: readList(d, d.typeID), Fields: readList(d, d.field),
		Cases: readList(d, func() Case { return Case{Name: d.text(), Fields: readList(d, d.field)} }),
	}
}

func (d *decoder) field() Field { return Field{Name: d.text(), Key: d.text(), Type: d.typeID()} }

func (d *decoder) external() *External {
	return &External{
		Service: Service(d.below(math.MaxUint8)), Name: d.text(), Span: d.span(),
		Params: readList(d, d.typeID), Result: d.typeID(), Retry: d.below(math.MaxInt),
		Backoff: time.Duration(d.signed()), Timeout: time.Duration(d.signed()), AtMostOnce: d.flag(),
	}
}

func (d *decoder) function() Func {
	d.labels = 0
	f := Func{
		Name: d.text(), Span: d.span(), Summary: d.text(),
		Effect: Effect(d.below(math.MaxUint8)), Waits: d.flag(), Memo: d.flag(),
		Vars:  readList(d, func() Local { return Local{Name: d.text(), Type: d.typeID()} }),
		Arity: d.number(), Result: d.typeID(), Body: d.optionalBlock(),
	}
	if f.Body == nil {
		d.fail("a function has no body")
	}
	return f
}

func (d *decoder) optionalBlock() *Block {
	if !d.flag() {
		return nil
	}
	return d.block()
}

func (d *decoder) block() *Block {
	if d.depth++; d.depth > MaxDepth {
		d.fail(fmt.Sprintf("blocks nest more than %d deep", MaxDepth))
	}
	b := new(Block)
	for range d.count() {
		b.Lets = append(b.Lets, Let{Var: d.variable(), Value: d.expr()})
	}
	b.Result = d.expr()
	d.depth--
	return b
}

func (d *decoder) atom() Atom { return d.atomOf(code(d.below(int(constructCode)))) }

func (d *decoder) atoms() []Atom { return readList(d, d.atom) }

func (d *decoder) atomOf(c code) Atom {
	switch c {
	case varCode:
		return d.variable()
	case globalCode:
		return readID(d, d.Globals)
	case unitCode:
		return Unit{}
	case boolCode:
		return Bool(d.flag())
	case charCode:
		return Char(d.below(math.MaxUint8 + 1))
	case intCode:
		return Int(d.signed())
	case floatCode:
		return Float(math.Float64frombits(binary.LittleEndian.Uint64(d.take(8))))
	}
	return String(d.text())
}

func (d *decoder) call() *Call {
	return &Call{Func: readID(d, d.Funcs), Args: d.atoms(), Place: d.place()}
}

func (d *decoder) op() Op {
	name := d.text()
	op, known := OpNamed(name)
	if !known {
		panic(refusal{fmt.Errorf("%w: it uses the primitive %.40q", ErrTooNew, name)})
	}
	return op
}

func (d *decoder) arm() Arm {
	return Arm{Tag: d.number(), Fields: readList(d, d.variable), Body: d.block()}
}

func (d *decoder) expr() Expr {
	switch c := code(d.below(int(codeCount))); c {
	case constructCode:
		return &Construct{Type: d.typeID(), Tag: d.number(), Args: d.atoms()}
	case selectCode:
		return &Select{Tuple: d.atom(), Index: d.number()}
	case primitiveCode:
		return &Primitive{Op: d.op(), Args: d.atoms(), Type: d.typeID(), Place: d.place()}
	case callCode:
		return d.call()
	case requestCode:
		return &Request{External: readID(d, d.Externals), Args: d.atoms(), Place: d.place()}
	case ifCode:
		return &If{Test: d.atom(), Then: d.block(), Else: d.block()}
	case matchCode:
		return &Match{Subject: d.atom(), Arms: readList(d, d.arm), Default: d.optionalBlock()}
	case joinCode:
		join := &Join{Label: d.labels}
		d.labels++
		join.Params, join.Body, join.Target = readList(d, d.variable), d.block(), d.block()
		return join
	case jumpCode:
		return &Jump{Label: Label(d.number()), Args: d.atoms()}
	case tryCode:
		return &Try{Body: d.block(), Value: d.variable(), Then: d.block(), Exception: d.variable(), Handler: d.block()}
	case raiseCode:
		return &Raise{Exception: d.atom(), Again: d.flag(), Place: d.place()}
	case controlCode:
		control := &Control{Form: Form(d.below(math.MaxUint8)), Body: d.call()}
		if control.Form == OrElse {
			control.Otherwise = d.call()
		}
		control.Type, control.Place = d.typeID(), d.place()
		return control
	default:
		return d.atomOf(c)
	}
}
