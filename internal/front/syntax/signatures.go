package syntax

import "github.com/tarry/tarry/internal/diag"

// A Signature is a *Sig, a *SigRef or a *SigWith.
type Signature interface {
	Where() diag.Span
	signature()
}

type (
	// Sig is sig … end. Its items are *Val, *Types, *Exception, *ModuleSpec, *Open and *IncludeSig.
	Sig struct {
		Node
		Items []Item
	}

	// SigRef names a module type.
	SigRef struct {
		Node
		Path Path
	}

	// SigWith is Signature with type t = … and type u = ….
	SigWith struct {
		Node
		Signature Signature
		Types     []*TypeDecl
	}

	// Val is val Name : Type.
	Val struct {
		Node
		Name Name
		Type Type
	}

	// ModuleSpec is module Name : Signature.
	ModuleSpec struct {
		Node
		Name      Name
		Signature Signature
	}

	// IncludeSig is include Signature.
	IncludeSig struct {
		Node
		Signature Signature
	}

	// ModuleType is module type Name = Signature.
	ModuleType struct {
		Node
		Name      Name
		Signature Signature
	}

	// Ascribed is (Module : Signature), or the body of module M : Signature = Module.
	Ascribed struct {
		Node
		Module    ModuleExpr
		Signature Signature
	}
)

func (p *parser) moduleType() Item {
	start := p.tok.start
	p.keyword()
	p.keyword()
	name := p.name(tUpper, "the name of a module type")
	p.expect(tEqual, "`=`", "A module type is defined like this: `module type S = sig … end`.")
	signature := p.signature()
	p.attributes(nil, tItemAttribute)
	return &ModuleType{p.node(start), name, signature}
}

func (p *parser) signature() Signature {
	var result Signature
	start := p.tok.start
	if p.is(tSig) {
		opener := p.open()
		items := p.specifications()
		p.close(opener)
		result = &Sig{p.node(start), items}
	} else {
		path := p.path(tUpper, "`sig`, or the name of a module type")
		result = &SigRef{p.node(start), path}
	}
	var types []*TypeDecl
	for p.accept(tWith) || types != nil && p.accept(tAnd) {
		const form = "A signature is narrowed like this: `S with type t = int`."
		p.expect(tType, "`type`", form)
		decl := p.arena.typeDecls.New(TypeDecl{})
		p.typeHead(decl)
		p.expect(tEqual, "`=`", form)
		decl.Alias = p.typeExpr()
		decl.Node, types = p.node(decl.Name.Span.Start), append(types, decl)
	}
	if types != nil {
		return &SigWith{p.node(start), result, types}
	}
	return result
}

func (p *parser) specifications() (items []Item) {
	for {
		switch start := p.tok.start; {
		case p.accept(tSemiSemi):
		case p.is(tFloatAttribute):
			p.attribute()
		case p.is(tType) || p.is(tException) || p.is(tOpen):
			items = append(items, p.definition())
		case p.isText("val"):
			p.keyword()
			name := p.valueName()
			p.expect(tColon, "`:` and a type", "A signature lists a value like this: `val total : int list -> int`.")
			t := p.typeExpr()
			p.attributes(nil, tItemAttribute)
			items = append(items, &Val{p.node(start), name, t})
		case p.accept(tModule):
			name := p.name(tUpper, "the name of a module")
			p.expect(tColon, "`:` and a signature", "A signature lists a module like this: `module M : sig … end`.")
			signature := p.signature()
			items = append(items, &ModuleSpec{p.node(start), name, signature})
		case p.accept(tInclude):
			signature := p.signature()
			items = append(items, &IncludeSig{p.node(start), signature})
		case (p.is(tLet) || p.is(tExternal)) && !p.atMargin(p.tok):
			p.expected("`val`", "A signature gives only the types of values, as in `val total : int list -> int`.")
		default:
			return items
		}
	}
}
