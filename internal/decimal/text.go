package decimal

import (
	"bytes"
	"math/big"
	"slices"
	"strconv"
)

// Parse reads an optional sign, digits with an optional point, and an optional exponent: "-12.50", ".5", "1e-3".
// Nothing is rounded, so it fails on a number with too many digits or places.
func Parse(text []byte) (d Decimal, ok bool) {
	var exponent int64
	if e := bytes.IndexAny(text, "eE"); e >= 0 {
		const longest = len("+00032767")
		var err error
		if len(text)-e-1 > longest {
			return d, false
		}
		if exponent, err = strconv.ParseInt(string(text[e+1:]), 10, 16); err != nil {
			return d, false
		}
		text = text[:e]
	}
	text, negative := bytes.CutPrefix(text, []byte("-"))
	if !negative {
		text = bytes.TrimPrefix(text, []byte("+"))
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	places := int64(len(fraction)) - exponent
	if len(whole)+len(fraction) == 0 || places > MaxDigits {
		return d, false
	}
	digits := make([]byte, 0, MaxDigits)
	var n int64 // is right while there are few digits
	for _, part := range [...][]byte{whole, fraction} {
		for _, c := range part {
			if c < '0' || c > '9' || len(digits) == MaxDigits {
				return d, false
			}
			if c != '0' || len(digits) > 0 {
				digits, n = append(digits, c), 10*n+int64(c-'0')
			}
		}
	}
	switch {
	case len(digits) == 0 || len(digits) < len(powersOfTen) && places >= 0:
		d, ok = small(n, int(max(places, 0))), true
	case places > -MaxDigits:
		coefficient, _ := new(big.Int).SetString(string(digits), 10)
		d, ok = large(shiftLeft(coefficient, int(max(-places, 0))), int(max(places, 0)))
	}
	if negative {
		d = d.Neg()
	}
	return d, ok
}

// Append appends d with all of its places, and no exponent.
func (d Decimal) Append(dst []byte) []byte {
	first := len(dst) + int(d.high>>63&1) // of the digits
	if n, fits := d.Int(); fits {
		dst = strconv.AppendInt(dst, n, 10)
	} else {
		dst = d.shifted(0).Append(dst, 10)
	}
	if d.places == 0 {
		return dst
	}
	for len(dst)-first <= d.places {
		dst = slices.Insert(dst, first, '0')
	}
	return slices.Insert(dst, len(dst)-d.places, '.')
}

func (d Decimal) String() string { return string(d.Append(nil)) }
