package search

import (
	"strings"

	"github.com/tarry/tarry/internal/prove/logic"
)

// A script is the term file for one proof. Lemmas, and large terms that recur, get definitions of their own.
type script struct {
	definitions []string
	size        int
	lemmaNames  map[*lemma]string
	seen        map[*term]bool
	short       map[*term]logic.Piece
}

// maxScript is the most bytes in one.
const maxScript = 8 << 20

// write returns a term file that defines name by a proof, or "" if that would be too large.
func (p *Prover) write(name string, s statement, found proof) string {
	p.script = script{lemmaNames: map[*lemma]string{}, seen: map[*term]bool{}, short: map[*term]logic.Piece{}}
	if p.define(name, s, found); p.size > maxScript {
		return ""
	}
	return strings.Join(p.definitions, "")
}

func (p *Prover) define(name string, typ, body logic.Piece) {
	if p.size > maxScript {
		return
	}
	w := logic.Writer{Theory: p.Theory, Abbreviate: p.abbreviate}
	w.Print("def % : %\n  = %\n\n", logic.Text(name), typ, body)
	p.definitions, p.size = append(p.definitions, w.String()), p.size+w.Len()
}

// cite returns a proof that names l, which is written out once, before whatever first cites it.
func (p *Prover) cite(l *lemma) proof {
	return func(w *logic.Writer) {
		if p.lemmaNames[l] == "" {
			p.lemmaNames[l] = p.Name("lemma")
			p.define(p.lemmaNames[l], l.statement, l.proof)
		}
		w.WriteString(p.lemmaNames[l])
	}
}

// leastAbbreviated is the size from which a term is worth a definition, the second time that it is written.
const leastAbbreviated = 7

// abbreviate returns t as a function of its variables, applied to them; or nil, for t to be written out. Each
// rewrite states its whole context, so without this a proof would be larger by the size of its goals.
func (p *Prover) abbreviate(t *term) logic.Piece {
	if t.Size < leastAbbreviated {
		return nil
	}
	if short, named := p.short[t]; named || !p.seen[t] {
		p.seen[t] = true
		return short
	}
	name, vars := p.Name("term"), t.Variables(nil)
	var sorts []*logic.Sort
	for _, v := range vars {
		sorts = append(sorts, v.Sort)
	}
	p.short[t] = nil // so that its own definition spells it out
	p.define(name, build("%%", logic.Each("% -> ", sorts), t.Sort), logic.Function(vars, t))
	p.short[t] = build("(%%)", logic.Text(name), logic.Each(" %", vars))
	return p.short[t]
}
