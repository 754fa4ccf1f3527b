package types

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/diag"
	"github.com/tarry/tarry/internal/front/syntax"
	"github.com/tarry/tarry/internal/front/typed"
)

// isFormatter reports whether the primitive is one of Printf's, which have no type until they are given a format.
func isFormatter(primitive string) bool {
	return primitive == "%printf" || primitive == "%eprintf" || primitive == "%sprintf" || primitive == "%ksprintf"
}

func (c *checker) needLiteralFormat(span diag.Span) {
	c.fail(span, "format-not-literal", "A format must be a string literal, written right at the call.").Hint =
		"Write `Printf.sprintf \"%s: %d\" name n`. To use a format in several places, wrap that call in a function."
}

// A format gathers the function that a format string stands for.
type format struct {
	*checker
	span    diag.Span
	printf  *module
	toText  bool // the result is a string, so %a and %t can be used
	params  []*typed.Var
	parts   []typed.Expr
	pending []byte // text that is not yet among the parts
}

// A conversion is %[flags][width][.precision]verb.
type conversion struct {
	flags            string
	width, precision typed.Expr // nil if not given
	verb             byte
}

// formatter expands the start of a call of one of Printf's functions, and returns the arguments after the format.
func (c *checker) formatter(primitive string, e *syntax.Apply) (typed.Expr, []syntax.Arg) {
	args := e.Args
	var steps prelude
	var continuation typed.Expr
	result := c.fresh()
	if primitive == "%ksprintf" {
		g := goal{typ: c.arrow(typed.Label{}, c.basic.string, result), role: argumentRole, call: &call{callee: e.Func.Where()}}
		continuation, args = c.early(&steps, c.argument(args[0].Value, g)), args[1:]
	}
	if len(args) == 0 {
		c.needLiteralFormat(e.Span)
		return c.invalid(e.Span), nil
	}
	literal := literalOf(args[0].Value, syntax.String)
	if literal == nil || args[0].Label.Name != "" {
		c.needLiteralFormat(args[0].Value.Where())
		return c.invalid(e.Span), args[1:]
	}
	f := format{checker: c, span: literal.Span, printf: c.libraryModule("Printf")}
	f.toText = strings.HasSuffix(primitive, "sprintf")
	if !f.read(literal.String) {
		return c.invalid(e.Span), args[1:]
	}

	body := f.joined()
	switch primitive {
	case "%printf":
		body = c.callStandard("print_string", e.Span, body)
	case "%eprintf":
		body = c.callStandard("prerr_string", e.Span, body)
	case "%ksprintf":
		body = c.applied(at(e.Span, result), continuation, []typed.Expr{body})
	}
	if len(f.params) > 0 {
		t := typeOf(body)
		for _, param := range slices.Backward(f.params) {
			t = c.arrow(typed.Label{}, param.Type, t)
		}
		body = c.lambda(at(e.Span, t), f.params, nil, body)
	}
	return c.after(steps, body), args[1:]
}

// read turns the text of a format into parameters and parts. It returns false after an error.
func (f *format) read(text string) bool {
	for {
		plain, rest, more := strings.Cut(text, "%")
		f.pending = append(f.pending, plain...)
		if !more {
			return true
		}
		f.budget.Spend(nodeCost)
		var spec conversion
		text = strings.TrimLeft(rest, "-0+ #")
		spec.flags = rest[:len(rest)-len(text)]
		spec.width, text = f.number(text)
		if after, ok := strings.CutPrefix(text, "."); ok {
			if spec.precision, text = f.number(after); spec.precision == nil {
				spec.precision = f.integer(0, f.span)
			}
		}
		if text == "" {
			f.fail(f.span, "bad-format", "This format ends in the middle of a conversion.").Hint = "Write `%%` for a percent sign."
			return false
		}
		spec.verb, text = text[0], text[1:]
		if !f.convert(spec) {
			written := strings.ToValidUTF8("%"+rest[:len(rest)-len(text)], "")
			d := f.fail(f.span, "bad-format", "This format has the conversion %q, which is not known here.", written)
			d.Hint = "The usual ones are `%d`, `%s`, `%f`, `%c` and `%b`. Write `%%` for a percent sign."
			if spec.verb == 'a' || spec.verb == 't' {
				d.Hint = "`%a` and `%t` work only with `sprintf`. Here, use `%s` and a function that returns a string."
			}
			return false
		}
	}
}

// number reads a width or a precision, which is digits or else a star that stands for an argument.
func (f *format) number(text string) (typed.Expr, string) {
	if rest, ok := strings.CutPrefix(text, "*"); ok {
		return f.take(f.basic.int), rest
	}
	rest := strings.TrimLeft(text, "0123456789")
	n, err := strconv.Atoi(text[:len(text)-len(rest)])
	if err != nil {
		return nil, text
	}
	return f.integer(n, f.span), rest
}

// take adds a parameter, and returns its value.
func (f *format) take(t *typed.Type) typed.Expr {
	param := f.newVar("", t, f.span)
	f.params = append(f.params, param)
	return f.use(param, f.span)
}

func (f *format) helper(name string, args ...typed.Expr) typed.Expr {
	return f.callKnown(f.printf.members.get(values, name).value, f.span, args...)
}

// convert adds the part for one conversion. It returns false if there is no such conversion.
func (f *format) convert(spec conversion) bool {
	b := f.basic
	switch spec.verb {
	case '%', '@':
		f.pending = append(f.pending, spec.verb)
	case '!', ',':
	case 'd', 'i':
		if spec.verb = 'd'; spec == (conversion{verb: 'd'}) {
			f.add(f.callStandard("string_of_int", f.span, f.take(b.int)))
		} else {
			f.numeric("format_int", spec, b.int)
		}
	case 'u', 'x', 'X', 'o':
		f.numeric("format_int", spec, b.int)
	case 'f', 'F', 'e', 'E', 'g', 'G', 'h', 'H':
		f.numeric("format_float", spec, b.float)
	case 's':
		f.padded(spec, f.take(b.string))
	case 'S':
		f.padded(spec, f.helper("quote_string", f.take(b.string)))
	case 'b', 'B':
		f.padded(spec, f.callStandard("string_of_bool", f.span, f.take(b.bool)))
	case 'c':
		f.add(f.helper("of_char", f.take(b.char)))
	case 'C':
		f.add(f.helper("quote_char", f.take(b.char)))
	case 'a':
		t := f.fresh()
		show := f.take(f.arrow(typed.Label{}, b.unit, f.arrow(typed.Label{}, t, b.string)))
		f.add(f.applied(at(f.span, b.string), show, []typed.Expr{f.unit(f.span), f.take(t)}))
		return f.toText
	case 't':
		show := f.take(f.arrow(typed.Label{}, b.unit, b.string))
		f.add(f.applied(at(f.span, b.string), show, []typed.Expr{f.unit(f.span)}))
		return f.toText
	default:
		return false
	}
	return true
}

// width returns the width of a conversion, negative if the padding goes on the right.
func (f *format) width(spec conversion) typed.Expr {
	if spec.width == nil {
		return f.integer(0, f.span)
	}
	if !strings.Contains(spec.flags, "-") {
		return spec.width
	}
	if literal, ok := spec.width.(*typed.Literal); ok {
		return f.integer(-int(literal.Value.(core.Int)), f.span)
	}
	return f.callStandard("~-", f.span, f.callStandard("abs", f.span, spec.width))
}

func (f *format) numeric(helper string, spec conversion, t *typed.Type) {
	if spec.precision == nil {
		spec.precision = f.integer(-1, f.span)
	}
	var style []byte
	for _, flag := range []byte("+ #0") {
		if strings.IndexByte(spec.flags, flag) >= 0 {
			style = append(style, flag)
		}
	}
	f.add(f.helper(helper, f.text(string(append(style, spec.verb)), f.span), f.width(spec), spec.precision, f.take(t)))
}

func (f *format) padded(spec conversion, text typed.Expr) {
	if spec.width != nil {
		text = f.helper("pad", f.width(spec), text)
	}
	f.add(text)
}

func (f *format) add(part typed.Expr) {
	f.flush()
	f.parts = append(f.parts, part)
}

func (f *format) flush() {
	if len(f.pending) > 0 {
		f.parts, f.pending = append(f.parts, f.text(string(f.pending), f.span)), nil
	}
}

// joined returns the whole text.
func (f *format) joined() typed.Expr {
	switch f.flush(); len(f.parts) {
	case 0:
		return f.text("", f.span)
	case 1:
		return f.parts[0]
	}
	return &typed.Concat{At: at(f.span, f.basic.string), Parts: f.parts}
}
