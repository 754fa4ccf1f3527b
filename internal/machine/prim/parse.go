package prim

import (
	"bytes"
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/calendar"
	"github.com/tarry/tarry/internal/core"
)

// Parse is the body of ParseInt, ParseFloat and ParseInstant.
func Parse(op core.Op, text []byte) (_ Word, ok bool) {
	var n int64
	switch op {
	case core.ParseFloat:
		x, ok := parseFloat(text)
		return math.Float64bits(x), ok
	case core.ParseInt:
		n, ok = parseInt(text)
	default:
		n, ok = calendar.ParseInstant(string(text))
	}
	return Word(n), ok
}

// parseInt reads text as int_of_string does: a sign, a prefix among 0x, 0o, 0b and 0u, and then digits, with
// underscores anywhere after the first. With a prefix the digits may fill all 64 bits, and wrap.
func parseInt(text []byte) (int64, bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative || len(text) > 0 && text[0] == '+' {
		text = text[1:]
	}
	base, limit := uint64(10), math.MaxInt64+Bool(negative)
	if len(text) > 2 && text[0] == '0' {
		if i := strings.IndexByte("xobuXOBU", text[1]); i >= 0 {
			base, limit, text = [...]uint64{16, 8, 2, 10}[i%4], math.MaxUint64, text[2:]
		}
	}
	if len(text) == 0 || text[0] == '_' {
		return 0, false
	}
	var n uint64
	for _, c := range text {
		if c == '_' {
			continue
		}
		digit := digitValue(c)
		high, low := bits.Mul64(n, base)
		if digit >= base || high != 0 || low > limit-digit {
			return 0, false
		}
		n = low + digit
	}
	if negative {
		n = -n
	}
	return int64(n), true
}

// digitValue returns the value of a hexadecimal digit, and 16 for any other byte.
func digitValue(c byte) uint64 {
	if c-'0' < 10 {
		return uint64(c - '0')
	}
	return 10 + uint64(min(lower(c)-'a', 6))
}

// lower returns a letter in lower case. It turns no other byte into a letter.
func lower(c byte) byte { return c | ('a' - 'A') }

// parseFloat reads text as float_of_string does: underscores are dropped, and the rest is as for C's strtod.
// A number too large to hold is infinite.
func parseFloat(text []byte) (float64, bool) {
	if len(text) > 0 && text[0]-'0' < 10 { // Go reads the usual forms as C does
		if x, err := strconv.ParseFloat(string(text), 64); err == nil {
			return x, true
		}
	}
	number := strings.TrimLeft(strings.ReplaceAll(string(text), "_", ""), " \t\n\v\f\r")
	unsigned := number
	if number != "" && (number[0] == '-' || number[0] == '+') {
		unsigned = number[1:]
	}
	if isNaN(unsigned) {
		return math.NaN(), true
	}
	if len(unsigned) > 2 && unsigned[0] == '0' && lower(unsigned[1]) == 'x' && !bytes.ContainsAny(text, "pP") {
		number += "p0" // Go insists on an exponent
	}
	x, err := strconv.ParseFloat(number, 64)
	return x, err == nil || errors.Is(err, strconv.ErrRange)
}

// isNaN recognises "nan" in either case, which letters and digits in parentheses may follow.
func isNaN(text string) bool {
	name, payload, parenthesised := strings.Cut(text, "(")
	if !strings.EqualFold(name, "nan") {
		return false
	}
	return !parenthesised || strings.TrimLeftFunc(payload, func(r rune) bool {
		return '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
	}) == ")"
}
