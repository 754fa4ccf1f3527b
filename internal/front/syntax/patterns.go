package syntax

// How tightly the operators of patterns bind, loosest first.
const (
	patternAlias = iota
	patternOr
	patternTuple
	patternCons
)

func (p *parser) startsPattern() bool {
	switch p.tok.kind {
	case tLower, tUpper, tUnderscore, tLParen, tLBracket, tLArray, tLBrace, tBackquote, tExtension:
		return true
	case tSign:
		next := p.peek()
		return (next == tInt || next == tFloat) && p.tok.end == p.tok.start+1
	default:
		return p.tok.kind.isLiteral()
	}
}

func (p *parser) pattern() Pattern { return p.patternFrom(patternAlias) }

// patternFrom reads a pattern whose operators bind at least as tightly as level.
func (p *parser) patternFrom(level int) Pattern {
	defer p.ascend(p.descend())
	start := p.tok.start
	left := p.appliedPattern()
	for {
		switch {
		case p.is(tAttribute):
			p.attribute()
		case p.accept(tCons):
			p.deepen()
			tail := p.patternFrom(patternCons)
			left = &PatCons{p.node(start), left, tail}
		case p.is(tComma) && level <= patternTuple:
			p.deepen()
			elems := separated(p, &p.arena.patternLists, left, tComma, func() Pattern { return p.patternFrom(patternCons) })
			left = &PatTuple{p.node(start), elems}
		case p.is(tBar) && level <= patternOr:
			p.deepen()
			alternatives := separated(p, &p.arena.patternLists, left, tBar, func() Pattern { return p.patternFrom(patternTuple) })
			left = &PatOr{p.node(start), alternatives}
		case level == patternAlias && p.accept(tAs):
			p.deepen()
			name := p.valueName()
			left = &PatAlias{p.node(start), left, name}
		default:
			return left
		}
	}
}

// appliedPattern reads a constructor or `exception` with its argument, or else a simple pattern.
func (p *parser) appliedPattern() Pattern {
	start := p.tok.start
	argument := func() Pattern {
		defer p.ascend(p.descend())
		return p.appliedPattern()
	}
	if p.is(tException) {
		p.keyword()
		raised := argument()
		return &PatException{p.node(start), raised}
	}
	if p.acceptConsName() {
		pair, ok := p.simplePattern().(*PatTuple)
		if !ok || len(pair.Elems) != 2 {
			p.leftOutAt(p.node(start).Span, consAsName)
		}
		return &PatCons{p.node(start), pair.Elems[0], pair.Elems[1]}
	}
	bare := p.is(tUpper)
	pattern := p.simplePattern()
	if construct, ok := pattern.(*PatConstruct); ok && bare && p.startsPattern() {
		construct.Arg = argument()
		construct.Node = p.node(start)
	}
	return pattern
}

func (p *parser) simplePattern() Pattern {
	switch start := p.tok.start; {
	case p.is(tLower) || p.atOperatorName():
		return p.varPattern(p.valueName())
	case p.accept(tUnderscore):
		return &PatAny{p.node(start)}
	case p.is(tUpper):
		return p.qualifiedPattern()
	case p.is(tLParen):
		return p.patternInParens()
	case p.is(tLBracket):
		elems := bracketed(p, &p.arena.patternLists, p.pattern)
		return &PatList{p.node(start), elems}
	case p.is(tLArray):
		elems := bracketed(p, &p.arena.patternLists, p.pattern)
		return &PatArray{p.node(start), elems}
	case p.is(tLBrace):
		return p.recordPattern()
	case p.is(tSign) && p.startsPattern():
		return p.literal(start, p.textOf(p.take()) == "-")
	case !p.tok.kind.isLiteral():
		p.expectedName(tLower, "a pattern")
	}
	return p.literalOrRange()
}

func (p *parser) varPattern(name Name) *PatVar {
	return p.arena.patVars.New(PatVar{Node{name.Span}, name.Text})
}

func (p *parser) literalOrRange() Pattern {
	low := p.literal(p.tok.start, false)
	if !p.is(tDotDot) {
		return low
	}
	if low.Kind != Char || p.peek() != tChar {
		p.fail(p.spanOf(p.tok), "range-pattern", "Only characters can be matched by a range, as in `'a' .. 'z'`.",
			"For numbers use a guard: `n when 1 <= n && n <= 9`.")
	}
	p.take()
	high := p.literal(p.tok.start, false)
	return &PatRange{p.node(low.Span.Start), byte(min(low.Int, high.Int)), byte(max(low.Int, high.Int))}
}

func (p *parser) qualifiedPattern() Pattern {
	start := p.tok.start
	modules := p.qualifiers()
	if p.atLocalOpen() {
		inner := p.simplePattern()
		return &PatOpen{p.node(start), modulePath(modules), inner}
	}
	if p.is(tLower) {
		p.expected("a constructor", "A pattern cannot compare with a named value. Use a guard: `x when x = M.limit`.")
	}
	name := p.name(tUpper, "a constructor")
	return p.arena.patCases.New(PatConstruct{Node: p.node(start), Path: Path{modules, name}})
}

// atLocalOpen reports whether what follows M. is a bracket, inside which M is open.
func (p *parser) atLocalOpen() bool {
	return p.is(tLParen) && !p.atOperatorName() || p.is(tLBracket) || p.is(tLArray) || p.is(tLBrace)
}

func (p *parser) patternInParens() Pattern {
	opener := p.open()
	switch {
	case p.is(tRParen):
		return p.unit(opener)
	case p.is(tModule):
		p.leftOut(firstClassModules)
	case p.is(tType) && p.peek() == tLower:
		p.leftOut(polymorphicAnnotations)
	}
	pattern := p.annotatedPattern(opener.start, grouped(p, p.pattern))
	p.close(opener)
	switch pattern := pattern.(type) {
	case *PatTuple:
		pattern.Node = p.node(opener.start)
	case *PatAnnotated:
		pattern.Node = p.node(opener.start)
	}
	return pattern
}

// unit reads the end of () or begin end.
func (p *parser) unit(opener token) *Literal {
	p.close(opener)
	return p.arena.literals.New(Literal{Node: p.node(opener.start), Kind: Unit})
}

// annotatedPattern adds to pattern the `: type` that comes next, if one does.
func (p *parser) annotatedPattern(start int32, pattern Pattern) Pattern {
	if !p.accept(tColon) {
		return pattern
	}
	t := p.typeExpr()
	if p.is(tComma) {
		p.expected("`)`", "Each annotated parameter has parentheses of its own: `let f (a : int) (b : int) = …`.")
	}
	return &PatAnnotated{p.node(start), pattern, t}
}

func (p *parser) recordPattern() Pattern {
	opener := p.open()
	var fields []FieldPattern
	for {
		field, annotation := p.fieldHead()
		var pattern Pattern = p.varPattern(field.Name)
		if p.accept(tEqual) {
			pattern = p.pattern()
		}
		if annotation != nil {
			pattern = &PatAnnotated{p.node(field.Where().Start), pattern, annotation}
		}
		fields = append(fields, FieldPattern{field, pattern})
		if !p.moreFields() {
			break
		}
		if p.accept(tUnderscore) {
			p.accept(tSemi)
			break
		}
	}
	p.close(opener)
	return &PatRecord{p.node(opener.start), fields}
}

func (p *parser) startsParam() bool { return p.startsLabel() || p.startsPattern() }

func (p *parser) startsLabel() bool {
	return p.is(tLabel) || p.is(tOptLabel) || p.is(tTilde) || p.is(tQuestion)
}

// params reads one or more parameters. Each counts as nesting, since it is one more arrow in the function's type.
func (p *parser) params() []Param {
	var params []Param
	for len(params) == 0 || p.startsParam() {
		p.deepen()
		start := p.tok.start
		param := p.param()
		param.Node = p.node(start)
		params = p.arena.paramLists.Append(params, param)
	}
	return params
}

func (p *parser) param() (param Param) {
	punned := p.is(tTilde) || p.is(tQuestion)
	switch {
	case punned:
		param.Label.Optional = p.take().kind == tQuestion
	case p.startsLabel():
		param.Label = p.takeLabel()
	}
	head := func() Pattern {
		name := p.name(tLower, "a label")
		param.Label.Name = name.Text
		return p.varPattern(name)
	}
	switch {
	case punned && !p.is(tLParen):
		param.Pattern = head()
		return param
	case !punned && (!param.Label.Optional || !p.is(tLParen)):
		param.Pattern = p.simplePattern()
		return param
	case !punned:
		head = p.pattern
	}
	opener := p.open()
	start := p.tok.start
	param.Pattern = p.annotatedPattern(start, head())
	if param.Label.Optional && p.accept(tEqual) {
		param.Default = p.block()
	} else if p.is(tEqual) {
		p.expected("`)`", "Only an optional parameter has a default: `?(rate = 20)`.")
	}
	p.close(opener)
	return param
}
