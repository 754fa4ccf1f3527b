package core

import (
	"strings"
	"testing"
)

func TestParseOrder(t *testing.T) {
	pair := &Type{Kind: TupleKind, Fields: []Field{{Type: IntType}, {Type: StringType}}}
	row := &Type{Kind: TupleKind, Fields: []Field{{Type: pair}, {Type: &Type{Kind: ArrayKind}}, {}}}
	row.Fields[2].Type = row
	for _, text := range []string{"<.0.1", ">.0.1 <.0.0 <.2.0.0"} {
		if got := ParseOrder(text, row).String(); got != text {
			t.Errorf("%q is read as %q", text, got)
		}
	}
	deep := "<" + strings.Repeat(".2", 20) + ".0.0"
	for _, text := range []string{"", "<", "<.0", "<.1", "<.3", "<.0.-1", "=.0.0", "<.0.0 ", "<.0.0 >.0.0", "<.0.0.0", deep} {
		if order := ParseOrder(text, row); order != nil {
			t.Errorf("%q is read as %q", text, order)
		}
	}
}
