package core

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// A stored program is the magic, a version, a body, and a CRC-32 of all three. The body is laid out by the encoder,
// whose methods are its grammar. Whatever a release has stored, every later one must load: to change the layout, add
// a version, and keep reading the old ones.
const (
	magic         = "TarryPrg"
	oldestVersion = 1
	version       = 1
)

// The errors of Load wrap one of these.
var (
	ErrDamaged = errors.New("the stored program is damaged")
	ErrTooOld  = errors.New("the program was stored in a format that this release of Tarry no longer reads")
	ErrTooNew  = errors.New("the program was stored by a newer release of Tarry")
)

// MarshalBinary returns the stored form of a sealed program, with the user's source files in it. It never fails.
func (p *Program) MarshalBinary() ([]byte, error) {
	e := newEncoder(binary.AppendUvarint([]byte(magic), version), true)
	e.program(p)
	return appendChecksum(e.out), nil
}

func appendChecksum(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// Hash identifies what a sealed program does, and the steps that it takes to do it. It leaves out places, source
// files, the names of local variables, and certificates. It is worked out afresh on each call.
func (p *Program) Hash() [32]byte {
	e := newEncoder([]byte(magic), false)
	e.program(p)
	return sha256.Sum256(e.out)
}

// Load reads what MarshalBinary wrote. It trusts none of it: a program that it returns is sealed, passes Check, and
// has effects that cover all that it does. Its time and memory are in proportion to data.
func Load(data []byte) (*Program, error) {
	rest, ok := bytes.CutPrefix(data, []byte(magic))
	stored, size := binary.Uvarint(rest)
	if !ok || size <= 0 || len(rest) < size+crc32.Size {
		return nil, fmt.Errorf("%w: it does not begin as a Tarry program does", ErrDamaged)
	}
	end := len(data) - crc32.Size
	switch {
	case crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]):
		return nil, fmt.Errorf("%w: its checksum is wrong", ErrDamaged)
	case stored < oldestVersion:
		return nil, fmt.Errorf("%w (version %d, and the oldest is %d)", ErrTooOld, stored, oldestVersion)
	case stored > version:
		return nil, fmt.Errorf("%w (version %d, and this one reads up to %d)", ErrTooNew, stored, version)
	}
	p, err := decode(data[len(magic)+size : end])
	if err == nil {
		p.Seal()
		err = Check(p)
	}
	if err == nil {
		err = checkMarks(p)
	}
	switch {
	case err == nil:
		return p, nil
	case errors.Is(err, ErrTooNew):
		return nil, err
	}
	return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
}

// checkMarks checks that no function does more than its marks admit, which is what sites and memo tables rely on.
func checkMarks(p *Program) (err error) {
	defer catch(&err)
	c, does := checker{Program: p}, p.Doings()
	for _, f := range p.Funcs {
		c.enter(f)
		c.require(f.Effect == Flow || !f.Waits, "it waits, and is not flow")
		c.require(f.Effect == Pure || !f.Memo, "it is memoised, and is not pure")
		c.require(does[f.ID]&^f.marked() == 0, "it does more than its effect admits")
		f.Body.Walk(func(e Expr) {
			if control, ok := e.(*Control); ok {
				banned := DoesStm
				if control.Form == Atomic || control.Form == OrElse {
					banned = DoesFlow
				}
				Calls(e, func(call *Call) { c.require(does[call.Func.ID]&banned == 0, "it mixes stm with flow") })
			}
		})
	}
	c.where = ""
	for _, g := range p.Globals {
		c.require(g.Init.Effect == Pure, "a global is not pure")
	}
	for _, e := range p.Entries {
		c.require(does[e.Func.ID]&DoesStm == 0, "an entry is stm")
	}
	return nil
}

// A code begins each stored expression. The numbers are stored, so new ones go last.
type code uint8

const (
	varCode code = iota
	globalCode
	unitCode
	boolCode
	charCode
	intCode
	floatCode
	stringCode
	constructCode
	selectCode
	primitiveCode
	callCode
	requestCode
	ifCode
	matchCode
	joinCode
	jumpCode
	tryCode
	raiseCode
	controlCode
	codeCount
)
