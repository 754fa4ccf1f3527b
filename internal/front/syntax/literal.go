package syntax

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	isBinary  = classOf("01_")
	isOctal   = classOf("01234567_")
	isDecimal = classOf(numerals + "_")
	isHex     = classOf(numerals + "abcdefABCDEF_")
)

// radix returns the base of the number that text starts with, and the class of its digits.
func radix(text string) (int, *class) {
	if len(text) > 2 && text[0] == '0' && text[2] != '_' {
		switch text[1] {
		case 'x', 'X':
			return 16, &isHex
		case 'o', 'O':
			return 8, &isOctal
		case 'b', 'B':
			return 2, &isBinary
		}
	}
	return 10, &isDecimal
}

func (l *lexer) number(start int) token {
	base, digit := radix(l.src[start:])
	end := start + 1
	if base == 10 {
		end = l.skip(start, digit)
	} else if digit[l.src[start+2]] {
		end = l.skip(start+2, digit)
	}
	whole := end
	if base >= 10 {
		if l.at(end) == '.' {
			end = l.skip(end+1, digit)
		}
		end = l.exponentEnd(end, base)
	}
	switch {
	case isWord[l.at(end)]:
		return l.badNumber(start, end)
	case end > whole:
		return cut(tFloat, start, end)
	}
	return cut(tInt, start, end)
}

// exponentEnd returns the end of the exponent at i, or i if there is none.
func (l *lexer) exponentEnd(i, base int) int {
	if c := l.at(i); base == 10 && c != 'e' && c != 'E' || base == 16 && c != 'p' && c != 'P' {
		return i
	}
	digits := i + 1
	if c := l.at(digits); c == '+' || c == '-' {
		digits++
	}
	if !isDigit[l.at(digits)] {
		return i
	}
	return l.skip(digits, &isDecimal)
}

func (l *lexer) badNumber(start, suffix int) token {
	end := l.skip(suffix, &isWord)
	if s := l.src[suffix:end]; s == "L" || s == "l" || s == "n" {
		return l.invalid(start, end, "no-sized-integers", "Tarry has one integer type, `int`, which has 64 bits.",
			fmt.Sprintf("Drop the `%s`: write %s.", s, quote(l.src[start:suffix])))
	}
	return l.invalid(start, end, "bad-number", quote(l.src[start:end])+" is not a number.",
		"Numbers look like `42`, `1_000`, `0xff`, `0o17`, `0b101`, `1.5` or `2e-3`. A name cannot start with a digit.")
}

// intValue returns the value of an integer token. As in OCaml, only decimals must fit as signed numbers.
func intValue(text string, negative bool) (value int64, fits bool) {
	base, _ := radix(text)
	limit := uint64(math.MaxInt64)
	if base != 10 {
		text, limit = text[2:], math.MaxUint64
	} else if negative {
		limit++
	}
	n, err := strconv.ParseUint(strings.ReplaceAll(text, "_", ""), base, 64)
	if negative {
		return -int64(n), err == nil && n <= limit
	}
	return int64(n), err == nil && n <= limit
}

func floatValue(text string) float64 {
	text = strings.ReplaceAll(text, "_", "")
	if base, _ := radix(text); base == 16 && !strings.ContainsAny(text, "pP") {
		text += "p0"
	}
	// The only possible error is a number too large, which is infinity here as it is in OCaml.
	value, _ := strconv.ParseFloat(text, 64)
	return value
}

// byteEscape decodes the escape that text starts with, if it stands for one byte. Otherwise size is 0.
func byteEscape(text string) (value byte, size int) {
	if len(text) < 2 {
		return 0, 0
	}
	if i := strings.IndexByte(`\"' ntbr`, text[1]); i >= 0 {
		return "\\\"' \n\t\b\r"[i], 2
	}
	first, size, base := 1, 4, 10
	switch text[1] {
	case 'x':
		first, base = 2, 16
	case 'o':
		first, size, base = 2, 5, 8
	}
	if len(text) < size {
		return 0, 0
	}
	n, err := strconv.ParseUint(text[first:size], base, 8)
	if err != nil {
		return 0, 0
	}
	return byte(n), size
}

// unicodeEscape decodes the \u{…} that text starts with. If there is none, size is 0.
func unicodeEscape(text string) (value rune, size int) {
	digits, _, closed := strings.Cut(text[:min(len(text), len(`\u{10FFFF}`))], "}")
	if !closed || !strings.HasPrefix(digits, `\u{`) {
		return 0, 0
	}
	n, err := strconv.ParseUint(digits[3:], 16, 31)
	if err != nil || !utf8.ValidRune(rune(n)) {
		return 0, 0
	}
	return rune(n), len(digits) + 1
}

// lineBreak returns the length of the line break that text starts with, or 0.
func lineBreak(text string) int {
	switch {
	case strings.HasPrefix(text, "\n"):
		return 1
	case strings.HasPrefix(text, "\r\n"):
		return 2
	}
	return 0
}

// unescape returns the string that body, the inside of a literal, stands for. If an escape in it is wrong, bad is
// its offset, and otherwise -1.
func unescape(body string) (value string, bad int) {
	if !strings.ContainsAny(body, "\\\r") {
		return body, -1
	}
	out := make([]byte, 0, len(body))
	for rest := body; rest != ""; {
		if rest[0] != '\\' {
			size := max(1, lineBreak(rest))
			out, rest = append(out, rest[size-1]), rest[size:]
		} else if c, size := byteEscape(rest); size > 0 {
			out, rest = append(out, c), rest[size:]
		} else if r, size := unicodeEscape(rest); size > 0 {
			out, rest = utf8.AppendRune(out, r), rest[size:]
		} else if size := lineBreak(rest[1:]); size > 0 {
			rest = strings.TrimLeft(rest[1+size:], " \t")
		} else {
			return "", len(body) - len(rest)
		}
	}
	return string(out), -1
}

// quotedOpener returns the length of the {id| at i, or 0 if this is an ordinary brace.
func (l *lexer) quotedOpener(i int) int {
	if bar := l.skip(i+1, &isLower); l.at(bar) == '|' {
		return bar + 1 - i
	}
	return 0
}

// stringEnd returns the end of the "…" or {id|…|id} at start.
func (l *lexer) stringEnd(start int) (end int, closed bool) {
	if l.src[start] == '{' {
		body := start + l.quotedOpener(start)
		closer := "|" + l.src[start+1:body-1] + "}"
		length := strings.Index(l.src[body:], closer)
		return body + length + len(closer), length >= 0
	}
	for i := start + 1; i < len(l.src); i++ {
		switch l.src[i] {
		case '\\':
			i++
		case '"':
			return i + 1, true
		}
	}
	return 0, false
}

func (l *lexer) stringLiteral(start int) token {
	end, closed := l.stringEnd(start)
	if !closed {
		return l.unclosedString(start, 1, `"`)
	}
	return l.wellEncoded(cut(tString, start, end))
}

func (l *lexer) braceOrQuoted(start int) token {
	opener := l.quotedOpener(start)
	if opener == 0 {
		return cut(tLBrace, start, start+1)
	}
	end, closed := l.stringEnd(start)
	if !closed {
		return l.unclosedString(start, opener, "|"+l.src[start+1:start+opener-1]+"}")
	}
	return l.wellEncoded(cut(tQuoted, start, end))
}

func (l *lexer) unclosedString(start, opener int, closer string) token {
	return l.invalid(start, start+opener, "unclosed-string", "This string is never closed.",
		"End it with "+quote(closer)+".").through(len(l.src))
}

func (l *lexer) wellEncoded(t token) token {
	text := l.textOf(t)
	if utf8.ValidString(text) {
		return t
	}
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			return l.invalidUTF8(int(t.start) + i).through(int(t.end))
		}
	}
	return t
}

// charEnd returns the end of the character literal at start, or 0 if the quote there does not begin one.
func (l *lexer) charEnd(start int) int {
	body := l.src[start+1:]
	size := max(1, lineBreak(body))
	switch l.at(start + 1) {
	case '\\':
		_, size = byteEscape(body)
	case '\'':
		size = 0
	}
	if size == 0 || l.at(start+1+size) != '\'' {
		return 0
	}
	return start + size + 2
}

const escapesHint = "The escapes are \\\\ \\\" \\' \\n \\t \\r \\b, \\000 to \\255, \\xff, \\o377 and, in strings, " +
	"\\u{20ac}. Between `{|` and `|}` a backslash is only a backslash."

// quoteOrChar returns a character literal, or the quote of a type variable.
func (l *lexer) quoteOrChar(start int) token {
	if end := l.charEnd(start); end > 0 {
		return l.wellEncoded(cut(tChar, start, end))
	}
	r, size := utf8.DecodeRuneInString(l.src[start+1:])
	switch {
	case r == '\\':
		return l.invalid(start+1, start+2, "bad-escape", "This is not an escape for one character.", escapesHint)
	case size > 1 && l.at(start+1+size) == '\'':
		return l.invalid(start, start+size+2, "bad-character",
			fmt.Sprintf("A `char` is one byte, and this character takes %d.", size), "Write it as a string, in double quotes.")
	}
	return cut(tQuote, start, start+1)
}

// literal reads a constant. If the caller has read a minus sign for it, from is where that starts.
func (p *parser) literal(from int32, negative bool) *Literal {
	t := p.take()
	text, lit := p.textOf(t), p.arena.literals.New(Literal{Node: p.node(from)})
	switch t.kind {
	case tInt:
		var fits bool
		if lit.Int, fits = intValue(text, negative); !fits {
			p.fail(lit.Span, "integer-range", "This number does not fit in an `int`.",
				"An `int` is from -9223372036854775808 to 9223372036854775807. Add a `.` to make a `float`.")
		}
	case tFloat:
		if lit.Kind, lit.Float = Float, floatValue(text); negative {
			lit.Float = -lit.Float
		}
	case tChar:
		lit.Kind, lit.Int = Char, int64(p.unquote(t)[0])
	case tString:
		lit.Kind, lit.String = String, p.unquote(t)
	case tQuoted:
		opener := p.quotedOpener(int(t.start))
		lit.Kind, lit.String = String, strings.ReplaceAll(text[opener:len(text)-opener], "\r\n", "\n")
	case tTrue:
		lit.Kind, lit.Int = Bool, 1
	default:
		lit.Kind = Bool
	}
	return lit
}

func (p *parser) unquote(t token) string {
	value, bad := unescape(p.src[t.start+1 : t.end-1])
	if bad >= 0 {
		at := int(t.start) + 1 + bad
		_, size := utf8.DecodeRuneInString(p.src[at+1:])
		p.fail(p.spanOf(cut(tInvalid, at, at+1+size)), "bad-escape", "This is not a valid escape.", escapesHint)
	}
	return value
}
