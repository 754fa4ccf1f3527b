package syntax

func (p *parser) types() Item {
	start := p.tok.start
	attributes := p.keyword()
	item := &Types{Nonrec: p.accept(tNonrec)}
	for {
		decl := p.typeDecl()
		decl.Attributes = p.attributes(attributes, tItemAttribute)
		item.Decls = p.arena.declLists.Append(item.Decls, decl)
		if !p.is(tAnd) {
			item.Node = p.node(start)
			return item
		}
		attributes = p.keyword()
	}
}

func (p *parser) typeDecl() *TypeDecl {
	start := p.tok.start
	decl := p.arena.typeDecls.New(TypeDecl{})
	p.typeHead(decl)
	if p.isText("+=") {
		p.leftOut(extensibleTypes)
	}
	if p.accept(tEqual) && !p.representation(decl) {
		decl.Alias = p.typeExpr()
		if p.accept(tEqual) && !p.representation(decl) {
			p.expected("constructors or record fields", "")
		}
	}
	if p.is(tOf) || p.is(tBar) {
		p.expected("the end of the type", "A constructor starts with a capital letter: `type t = Free | Paid of int`.")
	}
	decl.Node = p.node(start)
	return decl
}

// typeHead reads the parameters and the name of decl.
func (p *parser) typeHead(decl *TypeDecl) {
	switch p.tok.kind {
	case tLParen:
		opener := p.open()
		decl.Params = separated(p, &p.arena.nameLists, p.typeParam(), tComma, p.typeParam)
		p.close(opener)
	case tQuote, tUnderscore, tSign:
		decl.Params = []Name{p.typeParam()}
	default:
	}
	decl.Name = p.name(tLower, "the name of a type")
}

// quantified reads any 'a 'b. before a type.
func (p *parser) quantified() (names []Name) {
	if next := p.after(p.after(p.tok)).kind; !p.is(tQuote) || next != tDot && next != tQuote {
		return nil
	}
	for p.is(tQuote) {
		names = append(names, p.typeVariable())
	}
	p.expect(tDot, "`.`", "A polymorphic annotation is written like this: `'a 'b. 'a * 'b -> 'a`.")
	return names
}

func (p *parser) typeParam() Name {
	p.accept(tSign) // Variance says nothing in a language without subtyping or mutation.
	if p.is(tUnderscore) {
		return p.takeName()
	}
	return p.typeVariable()
}

func (p *parser) typeVariable() Name {
	start := p.tok.start
	p.expect(tQuote, "a type variable such as `'a`", "")
	if !p.is(tLower) && !p.is(tUpper) {
		p.expected("the name of a type variable", "")
	}
	text := p.takeName().Text
	return Name{text, p.node(start).Span}
}

// representation reads the constructors or fields of decl, if they come next.
func (p *parser) representation(decl *TypeDecl) bool {
	switch {
	case p.is(tDotDot):
		p.leftOut(extensibleTypes)
	case p.is(tLBrace):
		decl.Fields = p.fieldDecls()
	case p.accept(tBar) || p.is(tUpper) && p.peek() != tDot:
		decl.Constructors = separated(p, &p.arena.caseLists, p.constructorDecl(), tBar, p.constructorDecl)
	default:
		return false
	}
	return true
}

func (p *parser) constructorDecl() *ConstructorDecl {
	decl := &ConstructorDecl{Name: p.name(tUpper, "the name of a constructor")}
	switch {
	case p.is(tColon):
		p.leftOut(gadts)
	case p.is(tLParen) || p.is(tLBrace) || p.is(tLower) && !p.atMargin(p.tok):
		p.expected("`of`", "A constructor's arguments are declared like this: `Line of string * int`.")
	case !p.accept(tOf):
	case p.is(tLBrace):
		decl.Fields = p.fieldDecls()
	default:
		decl.Args = separated(p, &p.arena.typeLists, p.appliedType(), tStar, p.appliedType)
		if p.is(tArrow) {
			p.expected("the end of the constructor", "Put a function type in parentheses: `Rule of (int -> bool)`.")
		}
	}
	decl.Node = p.node(decl.Name.Span.Start)
	decl.Attributes = p.attributes(nil, tAttribute)
	return decl
}

func (p *parser) fieldDecls() []*FieldDecl {
	const form = "A record type is written like this: `{ name : string; cents : int }`."
	opener := p.open()
	var fields []*FieldDecl
	for more := true; more; {
		if p.isText("mutable") && p.peek() != tColon {
			p.leftOut(mutableFields)
		}
		field := p.arena.declFields.New(FieldDecl{Name: p.name(tLower, "the name of a field")})
		p.expect(tColon, "`:` and the field's type", form)
		field.Type = p.bareType()
		field.Node = p.node(field.Name.Span.Start)
		field.Attributes = p.attributes(nil, tAttribute)
		if p.is(tComma) || p.is(tColon) {
			p.expected("`;` between fields", form)
		}
		more = p.accept(tSemi)
		field.Attributes = p.attributes(field.Attributes, tAttribute)
		fields = p.arena.fieldLists.Append(fields, field)
		more = more && !p.tok.kind.closes() && !p.atNextItem()
	}
	p.close(opener)
	return fields
}

func (p *parser) typeExpr() Type {
	t := p.bareType()
	p.attributes(nil, tAttribute)
	return t
}

// bareType reads a type and leaves any attributes after it to the caller.
func (p *parser) bareType() Type {
	defer p.ascend(p.descend())
	start := p.tok.start
	if p.is(tType) && !p.atMargin(p.tok) {
		p.leftOut(polymorphicAnnotations)
	}
	label := p.typeLabel()
	t := p.appliedType()
	if _, variable := t.(*TypeVar); variable && (p.is(tDot) || p.is(tQuote)) {
		p.leftOutAt(t.Where(), polymorphicAnnotations)
	}
	if p.is(tStar) {
		elems := separated(p, &p.arena.typeLists, t, tStar, p.appliedType)
		t = &TypeTuple{p.node(start), elems}
	}
	switch {
	case p.accept(tArrow):
		result := p.bareType()
		return &TypeArrow{p.node(start), label, t, result}
	case label.Name != "":
		p.expected("`->`", "Only a function's parameter has a label, as in `cents:int -> string`.")
	case p.is(tAs):
		p.leftOut(typeAliases)
	}
	return t
}

func (p *parser) typeLabel() Label {
	switch {
	case p.is(tOptLabel):
		return p.takeLabel()
	case p.accept(tQuestion):
		name := p.name(tLower, "a label")
		p.expect(tColon, "`:`", "")
		return Label{name.Text, true}
	case p.is(tLabel):
		p.expected("a type", "In a type a label has no `~`: write `cents:int -> string`.")
	case p.is(tLower) && p.peek() == tColon:
		name := p.takeName()
		p.take()
		return Label{Name: name.Text}
	}
	return Label{}
}

// takeLabel reads a ~name: or a ?name:.
func (p *parser) takeLabel() Label {
	t := p.take()
	return Label{p.src[t.start+1 : t.end-1], t.kind == tOptLabel}
}

// appliedType reads a type with no * or -> outside parentheses, such as (int, string) result list.
func (p *parser) appliedType() Type {
	outer := p.deepest
	p.deepest = p.depth
	start := p.tok.start
	args := p.typeArguments()
	for len(args) != 1 || p.is(tLower) || p.is(tUpper) {
		p.deepen()
		path := p.path(tLower, "the name of a type")
		args = p.arena.typeLists.List(p.arena.typeNames.New(TypeName{p.node(start), path, args}))
	}
	if p.isText("<") {
		p.expected("the end of the type", "A type's argument comes before it: `int list`, `(int, string) result`.")
	}
	p.deepest = max(p.deepest, outer)
	return args[0]
}

// typeArguments reads what may come before a type's name: nothing, one simple type, or several in parentheses.
func (p *parser) typeArguments() []Type {
	switch start := p.tok.start; {
	case p.is(tQuote):
		name := p.typeVariable()
		return p.arena.typeLists.List(&TypeVar{Node{name.Span}, name.Text})
	case p.accept(tUnderscore):
		return p.arena.typeLists.List(&TypeAny{p.node(start)})
	case p.is(tLParen):
		opener := p.open()
		if p.is(tModule) {
			p.leftOut(firstClassModules)
		}
		args := grouped(p, func() []Type { return separated(p, &p.arena.typeLists, p.typeExpr(), tComma, p.typeExpr) })
		p.close(opener)
		if len(args) > 1 && !p.is(tLower) && !p.is(tUpper) {
			p.fail(p.node(start).Span, "tuple-type", "The parts of a tuple type are not separated by commas.",
				"Write it with `*`, as in `int * string`.")
		}
		return args
	case !p.is(tLower) && !p.is(tUpper):
		p.expectedType()
	}
	return nil
}
