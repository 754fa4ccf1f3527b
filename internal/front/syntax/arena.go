package syntax

import "github.com/tarry/tarry/internal/slab"

// An Arena holds the commonest nodes of the trees that it parses. The zero value is ready to use, by one goroutine.
type Arena struct {
	vars       slab.Of[Var]
	literals   slab.Of[Literal]
	applies    slab.Of[Apply]
	fields     slab.Of[Field]
	constructs slab.Of[Construct]
	tuples     slab.Of[Tuple]
	ifs        slab.Of[If]
	funs       slab.Of[Fun]
	blocks     slab.Of[Block]
	evals      slab.Of[Eval]
	lets       slab.Of[Let]
	bindings   slab.Of[Binding]
	patVars    slab.Of[PatVar]
	patCases   slab.Of[PatConstruct]
	typeNames  slab.Of[TypeName]
	typeDecls  slab.Of[TypeDecl]
	declFields slab.Of[FieldDecl]

	nameLists    slab.Of[Name]
	argLists     slab.Of[Arg]
	exprLists    slab.Of[Expr]
	clauseLists  slab.Of[Clause]
	paramLists   slab.Of[Param]
	valueLists   slab.Of[FieldValue]
	armLists     slab.Of[Arm]
	stepLists    slab.Of[Step]
	itemLists    slab.Of[Item]
	bindingLists slab.Of[*Binding]
	patternLists slab.Of[Pattern]
	typeLists    slab.Of[Type]
	fieldLists   slab.Of[*FieldDecl]
	declLists    slab.Of[*TypeDecl]
	caseLists    slab.Of[*ConstructorDecl]
}

// Reset ends the life of the trees that a has parsed, and keeps their memory for the next.
func (a *Arena) Reset() {
	slab.Reset(&a.vars, &a.literals, &a.applies, &a.fields, &a.constructs, &a.tuples, &a.ifs, &a.funs, &a.blocks,
		&a.evals, &a.lets, &a.bindings, &a.patVars, &a.patCases, &a.typeNames, &a.typeDecls, &a.declFields,
		&a.nameLists, &a.argLists, &a.exprLists, &a.clauseLists, &a.paramLists, &a.armLists, &a.stepLists, &a.itemLists,
		&a.bindingLists, &a.patternLists, &a.typeLists, &a.fieldLists, &a.caseLists, &a.valueLists, &a.declLists)
}
