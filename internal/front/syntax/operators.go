package syntax

import (
	"math"
	"strings"
)

// A precedence is how tightly an operator binds.
type precedence uint8

// The precedences, loosest first.
const (
	precNone precedence = iota
	precAssign
	precTuple
	precOr
	precAnd
	precCompare
	precConcat
	precAttribute
	precCons
	precAdd
	precMultiply
	precPower
	precSign
)

// binds returns the precedence of k after an operand, and the least precedence of an operator in its right operand.
func (k kind) binds() (left, right precedence) {
	switch k {
	case tAssign, tBackArrow:
		return precAssign, precAssign
	case tComma:
		return precTuple, precOr
	case tOr:
		return precOr, precOr
	case tAmpersand:
		return precAnd, precAnd
	case tEqual, tCompare:
		return precCompare, precConcat
	case tConcat:
		return precConcat, precConcat
	case tAttribute:
		return precAttribute, precNone
	case tCons:
		return precCons, precCons
	case tSign, tAdd:
		return precAdd, precMultiply
	case tStar, tMultiply:
		return precMultiply, precPower
	case tPower:
		return precPower, precPower
	default:
		return precNone, precNone
	}
}

// expr reads an expression up to a semicolon.
func (p *parser) expr() Expr { return p.exprFrom(precAssign) }

// exprFrom reads an expression whose operators bind at least as tightly as level.
func (p *parser) exprFrom(level precedence) Expr {
	outer, start := p.descend(), p.tok.start
	left := p.operand()
	for {
		binds, right := p.tok.kind.binds()
		if binds < level {
			p.ascend(outer)
			return left
		}
		p.deepen()
		switch p.tok.kind {
		case tAttribute:
			p.attribute()
		case tBackArrow:
			p.leftOut(assignment)
		case tComma:
			elems := separated(p, &p.arena.exprLists, left, tComma, func() Expr { return p.exprFrom(right) })
			left = p.arena.tuples.New(Tuple{p.node(start), elems})
		case tCons:
			p.take()
			tail := p.exprFrom(right)
			left = &Cons{p.node(start), left, tail}
		default:
			if !p.ownOperators && p.atForeignComment() {
				p.leftOut(foreignComments)
			}
			operator := p.varExpr(p.takeName())
			left = p.operation(start, operator, left, p.exprFrom(right))
		}
	}
}

func (p *parser) atForeignComment() bool {
	text := p.textOf(p.tok)
	return strings.HasPrefix(text, "//") || strings.HasPrefix(text, "/*")
}

func (p *parser) varExpr(name Name) *Var {
	return p.arena.vars.New(Var{Node{name.Span}, Path{Name: name}})
}

func (p *parser) operation(start int32, operator *Var, operands ...Expr) Expr {
	args := p.arena.argLists.Make(len(operands))
	for i, operand := range operands {
		args[i].Value = operand
	}
	return p.arena.applies.New(Apply{Node: p.node(start), Func: operator, Args: args, Operator: true})
}

// signed reads a sign and its operand. The sign of a number becomes part of the number.
func (p *parser) signed() Expr {
	sign := p.takeName()
	start, negative, integer := sign.Span.Start, sign.Text[0] == '-', len(sign.Text) == 1
	if p.is(tInt) && integer {
		return p.literal(start, negative) // The least int has no positive counterpart to negate.
	}
	operand := p.exprFrom(precSign)
	lit, ok := operand.(*Literal)
	if ok && (lit.Kind == Float || lit.Kind == Int && integer && lit.Int != math.MinInt64) {
		if lit.Node = p.node(start); negative && lit.Kind == Float {
			lit.Float = -lit.Float
		} else if negative {
			lit.Int = -lit.Int
		}
		return lit
	}
	return p.operation(start, p.varExpr(Name{"~" + sign.Text, sign.Span}), operand)
}

// application reads a call, a constructor with its argument, or else a simple expression.
func (p *parser) application() Expr {
	start, bare := p.tok.start, p.is(tUpper)
	if p.acceptConsName() {
		pair, ok := p.simple().(*Tuple)
		if !ok || len(pair.Elems) != 2 {
			p.leftOutAt(p.node(start).Span, consAsName)
		}
		return &Cons{p.node(start), pair.Elems[0], pair.Elems[1]}
	}
	head := p.simple()
	if construct, ok := head.(*Construct); ok && bare && p.startsSimple() {
		construct.Arg = p.simple()
		construct.Node = p.node(start)
		if p.startsSimple() {
			p.surplusArgument(construct.Path.String())
		}
		return construct
	}
	var args []Arg
	for p.startsSimple() || p.startsLabel() {
		if args == nil {
			args = p.arena.argLists.Make(2)[:0]
		}
		p.deepen() // Each argument is one more arrow in the function's type.
		args = p.arena.argLists.Append(args, p.argument())
	}
	if args == nil {
		return head
	}
	return p.arena.applies.New(Apply{Node: p.node(start), Func: head, Args: args})
}

func (p *parser) argument() Arg {
	if p.is(tLabel) || p.is(tOptLabel) {
		label := p.takeLabel()
		return Arg{label, p.simple()}
	}
	if !p.startsLabel() {
		return Arg{Value: p.simple()}
	}
	optional := p.take().kind == tQuestion
	if !p.is(tLParen) {
		name := p.name(tLower, "a label")
		return Arg{Label{name.Text, optional}, p.varExpr(name)}
	}
	opener := p.open()
	name := p.name(tLower, "a label")
	p.expect(tColon, "`:` and a type", "A labelled argument is written `~name:value`.")
	t := p.typeExpr()
	p.close(opener)
	return Arg{Label{name.Text, optional}, &Annotated{p.node(opener.start), p.varExpr(name), t}}
}

// simple reads an expression that may be an argument without parentheses.
func (p *parser) simple() Expr {
	start := p.tok.start
	left := p.selections()
	for p.is(tHashOp) {
		p.deepen()
		operator := p.varExpr(p.takeName())
		left = p.operation(start, operator, left, p.selections())
	}
	return left
}

// selections reads an atom and any .field, .(index) and .[index] after it.
func (p *parser) selections() Expr {
	start := p.tok.start
	left := p.atom()
	for p.accept(tDot) {
		p.deepen()
		switch {
		case p.is(tLParen):
			left = p.index(start, "Array", left)
		case p.is(tLBracket):
			left = p.index(start, "String", left)
		case p.is(tLBrace) || p.tok.kind.isOperator() && p.tok.start == p.last.end:
			p.leftOut(indexOperators)
		default:
			field := p.path(tLower, "the name of a field")
			left = p.arena.fields.New(Field{p.node(start), left, field})
		}
	}
	return left
}

func (p *parser) index(start int32, module string, indexed Expr) Expr {
	dot, opener := p.last, p.open()
	index := p.block()
	p.close(opener)
	place := p.node(dot.start)
	get := p.arena.vars.New(Var{place, Path{[]Name{{module, place.Span}}, Name{"get", place.Span}}})
	return p.operation(start, get, indexed, index)
}
