package diag

import (
	"encoding/json"
	"strings"
	"testing"
)

// marked returns the span between « and » in source.
func marked(source string) Span {
	before, rest, _ := strings.Cut(source, "«")
	inside, after, _ := strings.Cut(rest, "»")
	return Span{NewFile("a.ml", before+inside+after), int32(len(before)), int32(len(before + inside))}
}

func TestExcerpt(t *testing.T) {
	x := func(n int) string { return strings.Repeat("x", n) }
	for _, c := range []struct{ name, source, want string }{
		{"plain", "a\nlet «b» = 1\nc", "   2 | let b = 1\n     |     ^\n"},
		{"tabs", "\ta\t«bc»", "   1 |     a    bc\n     |          ^^\n"},
		{"wide", "\"日本\" «語»", "   1 | \"日本\" 語\n     |        ^^\n"},
		{"combining", "e\u0301 «b»", "   1 | e\u0301 b\n     |   ^\n"},
		{"crlf", "a\r\n«b\r\n»c", "   2 | b\n     | ^\n"},
		{"control", "\x1b[2J\u202e\xff«b»", "   1 | ␛[2J\ufffd\ufffdb\n     |       ^\n"},
		{"end of file", "a\n«»", "   2 |\n     | ^\n"},
		{"end of line", "ab«»\r\n", "   1 | ab\n     |   ^\n"},
		{"lines", "a «b\n\n  c\nd»", "   1 | a b\n     |   ^\n   2 |\n   3 |   c\n     |   ^\n"},
		{"long line", x(2<<20) + "«y»" + x(2<<20), "   1 | …" + x(40) + "y" + x(40) + "…\n     |" + strings.Repeat(" ", 42) + "^\n"},
		{"long mark", "«" + x(1000) + "»", "   1 | " + x(40) + "…\n     | " + strings.Repeat("^", 40) + "\n"},
	} {
		if got := marked(c.source).Excerpt(false); got != c.want {
			t.Errorf("%s: got\n%swant\n%s", c.name, got, c.want)
		}
	}
}

func sample() *Diagnostic {
	span := marked("let é = 1\nlet b = «c»")
	return &Diagnostic{
		Code: "unknown-name", Span: span, Message: "No `c`.\nNone\x07.", Hint: "Try `é`.",
		Notes: []Note{{Span{span.File, 7, 8}, "Here."}},
	}
}

func TestRender(t *testing.T) {
	var plain, coloured strings.Builder
	Render(&plain, sample(), false)
	Render(&plain, &Diagnostic{Severity: Warning, Message: "Nowhere."}, false)
	want := "a.ml:2:9: error: No `c`.\n  None␇.\n   2 | let b = c\n     |         ^\n" +
		"a.ml:1:7: note: Here.\n   1 | let é = 1\n     |       ^\nhint: Try `é`.\nwarning: Nowhere.\n"
	if plain.String() != want {
		t.Errorf("got\n%swant\n%s", &plain, want)
	}
	if Render(&coloured, sample(), true); !strings.Contains(coloured.String(), "\x1b[1;31m^\x1b[0m") {
		t.Errorf("the mark is not red in %q", &coloured)
	}
}

func TestJSON(t *testing.T) {
	got, err := json.Marshal(List{sample()})
	want := `[{"severity":"error","code":"unknown-name","file":"a.ml","line":2,"column":9,` +
		"\"message\":\"No `c`.\\nNone\\u0007.\",\"hint\":\"Try `é`.\"," +
		`"notes":[{"file":"a.ml","line":1,"column":7,"message":"Here."}]}]`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestNearest(t *testing.T) {
	names := []string{"total", "map", "max", "fold_left", "length", "x", "Gold"}
	for name, want := range map[string]string{
		"totl": "total", "mpa": "map", "mat": "map", "foldLeft": "fold_left", "lnegth": "length", "gold": "Gold",
		"y": "", "price": "", "total": "", "": "",
	} {
		if got := Nearest(name, names); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", name, got, want)
		}
	}
}
