package syntax

func (p *parser) startsSimple() bool {
	switch p.tok.kind {
	case tLower, tUpper, tLParen, tLBracket, tLArray, tLBrace, tBegin, tPrefix, tBackquote, tExtension:
		return true
	default:
		return p.tok.kind.isLiteral()
	}
}

func (p *parser) startsExpr() bool {
	switch p.tok.kind {
	case tLet, tLetOp, tFun, tFunction, tMatch, tTry, tIf, tFor, tAssert, tSign, tReserved:
		return true
	default:
		return p.startsSimple()
	}
}

// block reads an expression that may hold semicolons.
func (p *parser) block() Expr { return p.blockAfter(p.tok.start, nil) }

// blockAfter reads the rest of a block whose first steps have been read.
func (p *parser) blockAfter(start int32, steps []Step) Expr {
	for {
		if keyword := p.tok; keyword.kind == tLet {
			afterSemicolon := p.last.kind == tSemi
			steps = p.arena.stepLists.Append(steps, p.letStep())
			p.expectIn(keyword, afterSemicolon)
			continue
		}
		result := p.expr()
		if p.accept(tSemi) && p.startsExpr() {
			steps = p.arena.stepLists.Append(steps, p.arena.evals.New(Eval{Node{result.Where()}, result}))
			continue
		}
		if steps == nil {
			return result
		}
		return p.arena.blocks.New(Block{p.node(start), steps, result})
	}
}

// operand reads what may follow an infix operator. The forms that start with a keyword reach as far as they can.
func (p *parser) operand() Expr {
	switch start := p.tok.start; p.tok.kind {
	case tLet:
		return p.block()
	case tLetOp:
		return p.letOp()
	case tFun:
		return p.fun()
	case tFunction:
		p.keyword()
		arms := p.arms()
		return &Function{p.node(start), arms}
	case tMatch:
		subject, arms := p.withArms()
		return &Match{p.node(start), subject, arms}
	case tTry:
		body, arms := p.withArms()
		return &Try{p.node(start), body, arms}
	case tIf:
		return p.ladder()
	case tFor:
		return p.forLoop()
	case tAssert:
		p.keyword()
		cond := p.simple()
		if p.startsSimple() {
			p.surplusArgument("assert")
		}
		return &Assert{p.node(start), cond}
	case tSign:
		return p.signed()
	default:
		return p.application()
	}
}

func (p *parser) letOp() Expr {
	keyword := p.tok
	var bindings []OpBinding
	for bindings == nil || p.is(tAndOp) {
		p.deepen()
		operator := p.takeName()
		if next := p.peek(); p.is(tLower) && (next == tIn || next == tAndOp) {
			name := p.takeName()
			pun := p.arena.bindings.New(Binding{Node: Node{name.Span}, Pattern: p.varPattern(name), Body: p.varExpr(name)})
			bindings = append(bindings, OpBinding{operator, pun})
		} else {
			bindings = append(bindings, OpBinding{operator, p.binding()})
		}
	}
	p.expectIn(keyword, false)
	body := p.block()
	return &LetOp{p.node(keyword.start), bindings, body}
}

func (p *parser) fun() Expr {
	start := p.tok.start
	p.keyword()
	fun := p.arena.funs.New(Fun{Params: p.params()})
	if p.accept(tColon) {
		fun.Result = p.appliedType()
	}
	p.expect(tArrow, "`->`", "A function is written `fun x y -> …`, or `fun (x, y) -> …` to take a pair.")
	fun.Body = p.block()
	fun.Node = p.node(start)
	return fun
}

// withArms reads a match or a try.
func (p *parser) withArms() (Expr, []Arm) {
	keyword := p.tok
	p.keyword()
	subject := p.block()
	p.expectPartner(keyword, tWith, "with", "Cases come after `with`, as in `… with | Some x -> x | None -> 0`.")
	return subject, p.arms()
}

func (p *parser) arms() []Arm {
	p.accept(tBar)
	return separated(p, &p.arena.armLists, p.arm(), tBar, p.arm)
}

func (p *parser) arm() Arm {
	arm := Arm{Pattern: p.pattern()}
	if p.accept(tWhen) {
		arm.Guard = p.block()
	}
	if !p.accept(tArrow) {
		p.missingArrow(arm.Pattern)
	}
	if p.is(tDot) {
		p.leftOut(refutations)
	}
	arm.Body = p.block()
	return arm
}

func (p *parser) ladder() Expr {
	start, ladder := p.tok.start, p.arena.ifs.New(If{})
	for {
		keyword := p.tok
		p.keyword()
		cond := p.block()
		p.expectPartner(keyword, tThen, "then", "A choice is written `if condition then a else b`.")
		ladder.Clauses = p.arena.clauseLists.Append(ladder.Clauses, Clause{cond, p.expr()})
		if !p.accept(tElse) {
			break
		}
		if !p.is(tIf) {
			ladder.Else = p.expr()
			break
		}
	}
	ladder.Node = p.node(start)
	return ladder
}

func (p *parser) forLoop() Expr {
	const form = "A loop is written `for i = 1 to n do … done`. To go through a list, use `List.iter` or `List.map`."
	keyword, loop := p.tok, &For{}
	p.keyword()
	if !p.is(tLower) && !p.is(tUnderscore) {
		p.expected("a name for the counter", form)
	}
	loop.Index = p.simplePattern()
	p.expect(tEqual, "`=`", form)
	loop.From = p.block()
	if loop.Down = p.accept(tDownto); !loop.Down {
		p.expect(tTo, "`to` or `downto`", form)
	}
	loop.To = p.block()
	p.expectPartner(keyword, tDo, "do", form)
	loop.Body = p.block()
	p.expectPartner(keyword, tDone, "done", form)
	loop.Node = p.node(keyword.start)
	return loop
}

func (p *parser) atom() Expr {
	switch start := p.tok.start; {
	case p.is(tLower) || p.atOperatorName():
		return p.varExpr(p.valueName())
	case p.is(tUpper):
		return p.qualified()
	case p.is(tLParen) || p.is(tBegin):
		return p.group()
	case p.is(tLBracket):
		elems := bracketed(p, &p.arena.exprLists, p.expr)
		return &List{p.node(start), elems}
	case p.is(tLArray):
		elems := bracketed(p, &p.arena.exprLists, p.expr)
		return &Array{p.node(start), elems}
	case p.is(tLBrace):
		return p.record()
	case p.is(tPrefix):
		return p.prefixed()
	case !p.tok.kind.isLiteral():
		p.expectedExpr()
	}
	return p.literal(p.tok.start, false)
}

func (p *parser) prefixed() Expr {
	defer p.ascend(p.descend())
	operator := p.varExpr(p.takeName())
	return p.operation(operator.Span.Start, operator, p.atom())
}

// qualified reads what starts with a capital: a constructor, M.name, or a bracket inside which M is open.
func (p *parser) qualified() Expr {
	start := p.tok.start
	modules := p.qualifiers()
	switch {
	case p.is(tUpper):
		name := p.takeName()
		return p.arena.constructs.New(Construct{Node: p.node(start), Path: Path{modules, name}})
	case p.atLocalOpen():
		path := modulePath(modules)
		place := Node{path.Where()}
		p.ownOperators = true
		inner := p.atom()
		return p.arena.blocks.New(Block{p.node(start), []Step{&Open{place, &ModuleRef{place, path}}}, inner})
	}
	name := p.valueName()
	return p.arena.vars.New(Var{p.node(start), Path{modules, name}})
}

// group reads ( … ) or begin … end.
func (p *parser) group() Expr {
	opener := p.open()
	if opener.kind == tBegin {
		p.attributes(nil, tAttribute)
	}
	switch {
	case p.tok.kind.closes() || p.is(tEOF):
		return p.unit(opener)
	case p.is(tModule):
		p.leftOut(firstClassModules)
	}
	inner := grouped(p, p.block)
	if opener.kind == tLParen && p.accept(tColon) {
		t := p.typeExpr()
		p.close(opener)
		return &Annotated{p.node(opener.start), inner, t}
	}
	p.close(opener)
	if tuple, ok := inner.(*Tuple); ok {
		tuple.Node = p.node(opener.start)
	}
	return inner
}

const recordForm = "A record is written `{ name = \"tea\"; cents = 250 }`, and a changed copy `{ r with cents = 0 }`."

func (p *parser) record() Expr {
	opener, record := p.open(), &Record{}
	if !p.atField() {
		if !p.startsSimple() {
			p.expectedName(tLower, "the name of a field")
		}
		record.Base = p.simple()
		if p.startsSimple() {
			p.expected("`with`", "Put the record that is copied in parentheses: `{ (f x) with … }`. "+
				"Braces only make records; `( … )` groups statements.")
		}
		p.expect(tWith, "`with`", recordForm)
	}
	for more := true; more; more = p.moreFields() {
		field, annotation := p.fieldHead()
		var value Expr
		if p.accept(tEqual) {
			value = p.expr()
		} else {
			value = p.varExpr(field.Name)
		}
		if annotation != nil {
			value = &Annotated{p.node(field.Where().Start), value, annotation}
		}
		record.Fields = p.arena.valueLists.Append(record.Fields, FieldValue{field, value})
	}
	p.close(opener)
	record.Node = p.node(opener.start)
	return record
}

// atField reports whether a record starts with a field, and not with the record that it copies.
func (p *parser) atField() bool {
	t := p.tok
	for t.kind == tUpper && p.after(t).kind == tDot {
		t = p.after(p.after(t))
	}
	next := p.after(t).kind
	return t.kind == tLower && (next == tEqual || next == tSemi || next == tRBrace || next == tColon || next == tComma)
}

// fieldHead reads a field's name, and its type if one is given, in a record or a record pattern.
func (p *parser) fieldHead() (field Path, annotation Type) {
	field = p.path(tLower, "the name of a field")
	if p.is(tColon) && p.peek().isLiteral() {
		p.expected("`=`", recordForm)
	}
	if p.accept(tColon) {
		annotation = p.typeExpr()
	}
	if p.is(tComma) {
		p.expected("`;` between fields", recordForm)
	}
	return field, annotation
}

// moreFields reads the semicolon after a field, and reports whether another field follows.
func (p *parser) moreFields() bool {
	return p.accept(tSemi) && !p.tok.kind.closes() && !p.atNextItem()
}
