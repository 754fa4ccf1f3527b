package prim

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/core"
)

// longestNumber is more than the bytes of any number that has neither width nor precision.
const longestNumber = 400

func (e *Env) format(op core.Op, format []byte, width, precision int64, number Word) (Word, error) {
	// The factor leaves room for the underscores of %#d.
	text := e.scratch(min(magnitude(width), maxLength) + min(magnitude(precision), maxLength)*4/3 + longestNumber)
	text, ok := AppendFormatted(text, op, format, width, precision, number)
	if !ok {
		return 0, Malformed
	}
	return e.copyOut(text), nil
}

// AppendFormatted is the body of FormatInt and FormatFloat.
func AppendFormatted(dst []byte, op core.Op, format []byte, width, precision int64, number Word) (_ []byte, ok bool) {
	if op == core.FormatInt {
		return appendInt(dst, format, width, precision, int64(number))
	}
	return appendFloat(dst, format, width, precision, math.Float64frombits(number))
}

// A layout is one of Printf's conversions.
type layout struct {
	verb                   byte
	positive               byte // the sign of a number that is not negative, if it has one
	left, zeros, alternate bool
	width                  int
	precision              int // -1 if none was given
}

const maxFormat = 8

func newLayout(format []byte, width, precision int64) (l layout, ok bool) {
	if len(format) == 0 || len(format) > maxFormat {
		return l, false
	}
	l = layout{verb: format[len(format)-1], left: width < 0, width: int(magnitude(width)), precision: -1}
	if precision != -1 {
		l.precision = int(magnitude(precision))
	}
	for _, flag := range format[:len(format)-1] {
		switch flag {
		case '-':
			l.left = true
		case '0':
			l.zeros = true
		case '#':
			l.alternate = true
		case '+', ' ':
			l.positive = max(l.positive, flag)
		default:
			return l, false
		}
	}
	return l, true
}

func (l layout) appendSign(dst []byte, negative bool) []byte {
	switch {
	case negative:
		return append(dst, '-')
	case l.positive != 0:
		return append(dst, l.positive)
	}
	return dst
}

// finish sets the case of the number that begins at start, and pads it. Zeros go in at digits.
func (l layout) finish(dst []byte, start, digits int) []byte {
	if l.verb < 'a' && l.verb != 'F' {
		for i, c := range dst[start:] {
			if c-'a' < 26 {
				dst[start+i] = c - 'a' + 'A'
			}
		}
	}
	missing := l.width - (len(dst) - start)
	switch {
	case l.left:
		return insert(dst, len(dst), ' ', missing)
	case l.zeros:
		return insert(dst, digits, '0', missing)
	}
	return insert(dst, start, ' ', missing)
}

// insert puts n copies of a byte into text at an index, or none if n is negative.
func insert(text []byte, at int, filler byte, n int) []byte {
	if n <= 0 {
		return text
	}
	text = slices.Grow(text, n)[:len(text)+n]
	copy(text[at+n:], text[at:])
	fill(text[at:at+n], filler)
	return text
}

// appendInt appends n as Printf does. Format is the flags and one of the conversions d, i, u, x, X and o; any other
// is refused. A negative width pads on the right, and a precision of -1 is none.
func appendInt(dst, format []byte, width, precision, n int64) ([]byte, bool) {
	l, ok := newLayout(format, width, precision)
	start, base, unsigned := len(dst), 10, uint64(n)
	switch l.verb {
	case 'd', 'i':
		if dst = l.appendSign(dst, n < 0); n < 0 {
			unsigned = -unsigned
		}
	case 'x', 'X':
		if base = 16; l.alternate && n != 0 {
			dst = append(dst, "0x"...)
		}
	case 'o':
		base = 8
	default:
		ok = l.verb == 'u' && ok
	}
	if !ok {
		return dst[:start], false
	}
	digits := len(dst)
	if base == 8 && l.alternate && n != 0 {
		dst = append(dst, '0')
	}
	dst = strconv.AppendUint(dst, unsigned, base)
	if base == 10 && l.alternate {
		for at := len(dst) - 3; at > digits; at -= 3 {
			dst = insert(dst, at, '_', 1)
		}
	}
	if l.precision >= 0 {
		dst, l.zeros = insert(dst, digits, '0', l.precision-(len(dst)-digits)), false
	}
	return l.finish(dst, start, digits), true
}

// appendFloat is appendInt for the conversions f, e, E, g, G, F, h and H. It never gives nan a minus sign, since
// processors disagree on which ones have it.
func appendFloat(dst, format []byte, width, precision int64, x float64) ([]byte, bool) {
	l, ok := newLayout(format, width, precision)
	if !ok || strings.IndexByte("feEgGFhH", l.verb) < 0 {
		return dst, false
	}
	start, finite := len(dst), x-x == 0
	if l.verb == 'F' && !finite {
		if x < 0 {
			dst = append(dst, "neg_"...)
		}
	} else {
		dst = l.appendSign(dst, math.Signbit(x) && !math.IsNaN(x))
	}
	digits := len(dst)
	if l.verb == 'F' && !finite {
		digits = start
	}
	hexadecimal := lower(l.verb) == 'h' || l.verb == 'F' && l.alternate
	switch x = math.Abs(x); {
	case math.IsNaN(x):
		dst = append(dst, "nan"...)
	case !finite && (hexadecimal || l.verb == 'F'):
		dst = append(dst, "infinity"...)
	case !finite:
		dst = append(dst, "inf"...)
	case hexadecimal:
		if dst = appendHexadecimal(dst, x, l.precision); digits == start {
			digits += len("0x") // after a sign, OCaml puts the zeros before the prefix
		}
	case l.verb == 'F':
		dst = appendLiteral(dst, x, l.precisionOr(defaultDigits))
	default:
		dst = strconv.AppendFloat(dst, x, lower(l.verb), l.precisionOr(6), 64)
	}
	return l.finish(dst, start, digits), true
}

func (l layout) precisionOr(usual int) int {
	if l.precision < 0 {
		return usual
	}
	return l.precision
}

// defaultDigits is how many significant digits string_of_float keeps.
const defaultDigits = 12

// appendDecimal appends string_of_float x.
func appendDecimal(dst []byte, x float64) []byte {
	if x-x == 0 {
		return appendLiteral(dst, x, defaultDigits)
	}
	dst, _ = appendFloat(dst, []byte("g"), 0, -1, x)
	return dst
}

// appendLiteral appends a finite x as %g does, and then a point if it would otherwise read as an int.
func appendLiteral(dst []byte, x float64, precision int) []byte {
	start := len(dst)
	if dst = strconv.AppendFloat(dst, x, 'g', precision, 64); bytes.IndexByte(dst[start:], '.') < 0 &&
		bytes.IndexByte(dst[start:], 'e') < 0 {
		return append(dst, '.')
	}
	return dst
}

// appendHexadecimal appends a finite x that is not negative, as %h does: a subnormal number is not normalised,
// nor one that rounds up to 2.
func appendHexadecimal(dst []byte, x float64, precision int) []byte {
	const places = 13 // after the point
	mantissa, exponent := math.Float64bits(x)&(1<<52-1), int64(math.Float64bits(x)>>52)-1023
	switch {
	case x == 0:
		exponent = 0
	case exponent == -1023:
		exponent++
	default:
		mantissa |= 1 << 52
	}
	if 0 <= precision && precision < places {
		unit := uint64(1) << (4 * (places - precision))
		mantissa = (mantissa + unit/2 - Bool(mantissa&unit == 0)) &^ (unit - 1) // to nearest, and a tie to even
	}
	dst = append(dst, '0', 'x', '0'+byte(mantissa>>52))
	if mantissa <<= 12; mantissa != 0 || precision > 0 {
		dst = append(dst, '.')
	}
	for place := 0; mantissa != 0 || place < precision; place++ {
		dst = append(dst, "0123456789abcdef"[mantissa>>60])
		mantissa <<= 4
	}
	if dst = append(dst, 'p'); exponent >= 0 {
		dst = append(dst, '+')
	}
	return strconv.AppendInt(dst, exponent, 10)
}
