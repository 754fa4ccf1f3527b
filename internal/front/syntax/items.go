package syntax

import "strings"

// items adds phrases to module for as long as there are any. An expression may stand only first, or after ;;.
func (p *parser) items(module *Module) {
	for exprAllowed := true; ; {
		if p.brackets == 0 && (p.tok.kind.startsItem() || exprAllowed) {
			p.item = p.tok
		}
		switch {
		case p.accept(tSemiSemi):
			exprAllowed = true
			continue
		case p.is(tFloatAttribute):
			p.attribute()
		case p.is(tLet):
			module.Items = p.arena.itemLists.Append(module.Items, p.letItem(exprAllowed))
		case p.tok.kind.startsItem():
			module.Items = p.arena.itemLists.Append(module.Items, p.definition())
		case exprAllowed && p.startsExpr():
			module.Items = p.arena.itemLists.Append(module.Items, p.evalItem(p.tok.start, nil))
		default:
			return
		}
		exprAllowed = false
	}
}

// letItem reads a definition, or an expression that starts with let.
func (p *parser) letItem(exprAllowed bool) Item {
	keyword := p.tok
	step := p.letStep()
	if let, ok := step.(*Let); ok && !p.is(tIn) {
		return let
	}
	if !exprAllowed && p.is(tIn) {
		p.localAtTopLevel(keyword)
	}
	p.expectIn(keyword, false)
	return p.evalItem(keyword.start, []Step{step})
}

func (p *parser) evalItem(start int32, steps []Step) Item {
	body := p.blockAfter(start, steps)
	p.attributes(nil, tItemAttribute)
	return p.arena.evals.New(Eval{p.node(start), body})
}

func (p *parser) definition() Item {
	switch start := p.tok.start; p.tok.kind {
	case tType:
		return p.types()
	case tException:
		return p.exception()
	case tExternal:
		return p.external()
	case tModule:
		if p.peek() == tType {
			return p.moduleType()
		}
		return p.moduleDef(start)
	case tOpen:
		return p.openModule(start)
	default:
		p.keyword()
		module := p.moduleExpr()
		p.attributes(nil, tItemAttribute)
		p.ownOperators = true
		return &Include{p.node(start), module}
	}
}

// keyword reads a keyword and returns the attributes that follow it.
func (p *parser) keyword() []*Attribute {
	p.take()
	if p.is(tMultiply) && p.isText("%") {
		p.leftOut(extensions)
	}
	return p.attributes(nil, tAttribute)
}

// attributes appends the attributes that come next and are opened by k.
func (p *parser) attributes(list []*Attribute, k kind) []*Attribute {
	for p.is(k) {
		list = append(list, p.attribute())
	}
	return list
}

func (p *parser) attribute() *Attribute {
	opener := p.open()
	word := func() string {
		if !p.is(tLower) && !p.is(tUpper) && !p.tok.kind.isKeyword() {
			p.expected("the name of an attribute", "")
		}
		return p.takeName().Text
	}
	words := []string{word()}
	for p.accept(tDot) {
		words = append(words, word())
	}
	attribute := &Attribute{Name: strings.Join(words, ".")}
	if p.startsExpr() && !p.is(tLet) && !p.is(tReserved) {
		attribute.Payload = p.block()
	} else {
		p.skipToCloser()
	}
	p.close(opener)
	attribute.Node = p.node(opener.start)
	return attribute
}

// skipToCloser passes over balanced tokens, up to one that closes a bracket opened before them.
func (p *parser) skipToCloser() {
	for open := 0; !p.is(tEOF) && !p.is(tInvalid); p.take() {
		if p.tok.kind.opens() {
			open++
		} else if p.tok.kind.closes() {
			if open--; open < 0 {
				return
			}
		}
	}
}

// letStep reads let bindings, let open or let module, up to where any `in` would be.
func (p *parser) letStep() Step {
	defer p.ascend(p.descend())
	start := p.tok.start
	attributes := p.keyword()
	switch {
	case p.is(tOpen) && p.peek() != tEqual:
		return p.openModule(start)
	case p.is(tModule) && p.peek() != tEqual:
		return p.moduleDef(start)
	case p.is(tException) && p.peek() == tUpper:
		p.leftOut(localExceptions)
	}
	let := p.arena.lets.New(Let{Rec: p.accept(tRec)})
	for {
		binding := p.binding()
		binding.Attributes = p.attributes(attributes, tItemAttribute)
		let.Bindings = p.arena.bindingLists.Append(let.Bindings, binding)
		if !p.is(tAnd) {
			let.Node = p.node(start)
			return let
		}
		attributes = p.keyword()
	}
}

func (p *parser) binding() *Binding {
	// Its parameters deepen this binding alone, and not those that follow it.
	outer := p.deepest
	p.deepest = p.depth
	defer func() { p.deepest = max(p.deepest, outer) }()

	start := p.tok.start
	if !p.startsPattern() {
		p.expectedName(tLower, "a name to define")
	}
	binding := p.arena.bindings.New(Binding{Pattern: p.pattern()})
	var fun *Fun
	if _, named := binding.Pattern.(*PatVar); named && p.startsParam() {
		fun = p.arena.funs.New(Fun{Params: p.params()})
	}
	if p.accept(tColon) {
		if fun == nil {
			binding.Quantified = p.quantified()
		}
		binding.Type = p.typeExpr()
	}
	if !p.accept(tEqual) {
		p.missingEqual(binding.Pattern)
	}
	binding.Body = p.block()
	if fun != nil {
		fun.Node, fun.Result, fun.Body = p.node(fun.Params[0].Span.Start), binding.Type, binding.Body
		binding.Type, binding.Body = nil, fun
	}
	binding.Node = p.node(start)
	return binding
}

func (p *parser) exception() Item {
	start := p.tok.start
	attributes := p.keyword()
	item := &Exception{Constructor: p.constructorDecl()}
	if item.Constructor.Args == nil && item.Constructor.Fields == nil && p.accept(tEqual) {
		alias := p.path(tUpper, "the name of an exception")
		item.Alias = &alias
	}
	attributes = append(attributes, item.Constructor.Attributes...)
	item.Constructor.Attributes = p.attributes(p.attributes(attributes, tAttribute), tItemAttribute)
	item.Node = p.node(start)
	return item
}

func (p *parser) external() Item {
	const form = "A task is declared like this: `external charge : int -> string = \"charge\"`."
	start := p.tok.start
	attributes := p.keyword()
	item := &External{Name: p.valueName()}
	p.expect(tColon, "`:` and the task's type", form)
	item.Type = p.typeExpr()
	p.expect(tEqual, "`=` and the task's name", form)
	if !p.is(tString) && !p.is(tQuoted) {
		p.expected("the task's name, as a string", form)
	}
	task := p.literal(p.tok.start, false)
	item.Task, item.TaskSpan = task.String, task.Span
	item.Attributes = p.attributes(attributes, tItemAttribute)
	item.Node = p.node(start)
	return item
}

// openModule reads open M. Start is that of any let before it.
func (p *parser) openModule(start int32) *Open {
	if next := p.after(p.tok); p.textOf(next) == "!" {
		p.take()
	}
	p.keyword()
	module := p.moduleExpr()
	p.attributes(nil, tItemAttribute)
	p.ownOperators = true
	return &Open{p.node(start), module}
}

// moduleDef reads module M = …. Start is that of any let before it.
func (p *parser) moduleDef(start int32) *ModuleDef {
	attributes := p.keyword()
	if p.is(tRec) {
		p.leftOut(recursiveModules)
	}
	def := &ModuleDef{Name: p.name(tUpper, "the name of a module")}
	if p.is(tLParen) {
		def.Param = p.functorParam()
	}
	var signature Signature
	if p.accept(tColon) {
		signature = p.signature()
	}
	p.expect(tEqual, "`=`", "A module is defined like this: `module M = struct … end`.")
	if def.Body = p.moduleExpr(); signature != nil {
		def.Body = &Ascribed{p.node(signature.Where().Start), def.Body, signature}
	}
	def.Attributes = p.attributes(attributes, tItemAttribute)
	def.Node = p.node(start)
	return def
}

func (p *parser) functorParam() *Name {
	if p.peek() != tUpper {
		p.leftOut(functors)
	}
	opener := p.open()
	name := p.takeName()
	p.expect(tColon, "`:` and a signature", "")
	p.skipToCloser()
	p.close(opener)
	if p.is(tLParen) {
		p.leftOut(functors)
	}
	return &name
}

func (p *parser) moduleExpr() ModuleExpr {
	var result ModuleExpr
	switch start := p.tok.start; {
	case p.is(tStruct):
		opener, module := p.open(), &Module{}
		p.attributes(nil, tAttribute)
		p.items(module)
		p.close(opener)
		module.Node, result = p.node(start), module
	case p.is(tLParen):
		result = p.moduleInParens()
	case p.is(tReserved) || p.is(tExtension):
		p.expected("a module", "")
	default:
		path := p.path(tUpper, "the name of a module")
		result = &ModuleRef{p.node(start), path}
		if p.is(tLParen) {
			arg := p.moduleInParens()
			result = &ModuleApply{p.node(start), path, arg}
		}
	}
	p.attributes(nil, tAttribute)
	return result
}

func (p *parser) moduleInParens() ModuleExpr {
	opener := p.open()
	if p.isText("val") {
		p.leftOut(firstClassModules)
	}
	module := p.moduleExpr()
	if p.accept(tColon) {
		signature := p.signature()
		module = &Ascribed{p.node(module.Where().Start), module, signature}
	}
	p.close(opener)
	return module
}
