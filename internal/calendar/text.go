package calendar

import (
	"bytes"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"time"
)

// The units of a span, in microseconds. A time.Duration is too short to do this work: it ends at 292 years.
const (
	millisecond = 1000
	second      = 1000 * millisecond
	minute      = 60 * second
	hour        = 60 * minute
)

func unitNamed(name string) uint64 {
	switch name {
	case "d":
		return 24 * hour
	case "h":
		return hour
	case "m":
		return minute
	case "s":
		return second
	case "ms":
		return millisecond
	case "us", "µs":
		return 1
	}
	return 0
}

// ParseSpan reads an optional sign and then numbers with units, such as "1h30m" or "-1.5s".
func ParseSpan(text string) (micros int64, ok bool) {
	rest, negative := strings.CutPrefix(text, "-")
	limit := uint64(math.MaxInt64)
	if negative {
		limit++
	}
	const numeric = "0123456789."
	var total uint64
	for more := true; more; more = rest != "" {
		number := rest[:len(rest)-len(strings.TrimLeft(rest, numeric))]
		rest = rest[len(number):]
		end := strings.IndexAny(rest, numeric)
		if end < 0 {
			end = len(rest)
		}
		part, exact := scale(number, unitNamed(rest[:end]))
		if !exact || part > limit-total {
			return 0, false
		}
		total, rest = total+part, rest[end:]
	}
	if negative {
		total = -total
	}
	return int64(total), true
}

// scale multiplies a decimal number by unit, if the product is whole and fits.
func scale(number string, unit uint64) (product uint64, exact bool) {
	whole, fraction, _ := strings.Cut(number, ".")
	fraction = strings.TrimRight(fraction, "0")
	digits, err := strconv.ParseUint(whole+fraction, 10, 64)
	if err != nil || unit == 0 || len(fraction) > 18 {
		return 0, false
	}
	divisor := uint64(math.Pow10(len(fraction)))
	high, low := bits.Mul64(digits, unit)
	if high >= divisor {
		return 0, false
	}
	product, remainder := bits.Div64(high, low, divisor)
	return product, remainder == 0
}

// AppendSpan writes what time.ParseDuration reads too, leaving out the units that are zero.
func AppendSpan(dst []byte, micros int64) []byte {
	rest := uint64(micros)
	if micros < 0 {
		dst, rest = append(dst, '-'), -rest
	}
	if rest >= hour {
		dst = append(strconv.AppendUint(dst, rest/hour, 10), 'h')
	}
	if rest %= hour; rest >= minute {
		dst = append(strconv.AppendUint(dst, rest/minute, 10), 'm')
	}
	switch rest %= minute; {
	case rest == 0 && micros != 0:
		return dst
	case rest == 0 || rest >= second:
		return append(trimFraction(fmt.Appendf(dst, "%d.%06d", rest/second, rest%second)), 's')
	}
	return append(trimFraction(fmt.Appendf(dst, "%d.%03d", rest/millisecond, rest%millisecond)), "ms"...)
}

func trimFraction(number []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimRight(number, "0"), []byte("."))
}

// instantLayouts have the offset as RFC 3339, strftime and PostgreSQL write it.
var instantLayouts = [...]string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07"}

// ParseInstant reads an RFC 3339 time, which may be in lower case and have a space for its T. Clocks often report
// nanoseconds, which are dropped.
func ParseInstant(text string) (micros int64, ok bool) {
	const longest = 100 // an error would copy the text several times
	if len(text) > longest {
		return 0, false
	}
	text = strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range instantLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UnixMicro(), true
		}
	}
	return 0, false
}

// AppendInstant writes an instant in UTC. That is RFC 3339 only in the years 0 to 9999, as standard reports.
func AppendInstant(dst []byte, micros int64) (_ []byte, standard bool) {
	t := time.UnixMicro(micros).UTC()
	return t.AppendFormat(dst, time.RFC3339Nano), 0 <= t.Year() && t.Year() <= 9999
}
