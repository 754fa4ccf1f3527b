package cost

import (
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/regex"
)

// searched is an operation on a regular expression, which gives Ok or else Error.
func (x *explorer) searched(op operation, t trail) []outcome {
	pattern, text := op.args[0].bytes(), op.args[1].bytes()
	t, product := x.sizeProduct(pattern, text, op.place, t)
	// Counted repeats make a pattern cost more than its bytes, and by how much is known only of a literal.
	repeats := int64(regex.MaxInstructions)
	if literal, ok := op.Args[0].(core.String); ok {
		repeats = int64(regex.Size([]byte(literal)) - len(literal))
	}
	t = x.charge(t, product.plus(pattern).plus(text).plus(text.shifted(1).times(repeats)), op.place)
	// A pattern has fewer groups than bytes, and each may be the whole text. A match may be empty, and at either end.
	pieces, bytes := pattern.shifted(1), product.plus(text)
	if op.Op == core.RegexSplit {
		pieces, bytes = text.shifted(2), text
	}
	ok := x.shapedIn(field{op.Type, core.OkTag, 0}, false, func(k key) form {
		if k == core.StringType {
			return x.upTo(bytes)
		}
		return x.upTo(pieces)
	})
	return x.okOrError(op, t, ok, constant(longestShortComplaint))
}
