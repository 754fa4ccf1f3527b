package main

import (
	"context"
	"path"
	"reflect"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"
	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"

	"github.com/tarry/tarry"
)

// A decision evaluates a rule on one order, and reports whether the answer was the right one.
type decision func() bool

// A setUp is one way of using an engine. Preparing it compiles the rule, and whatever else it does is not timed.
type setUp func(rule, *order) (decision, error)

// An engine's time is that of its fastest set-up. The first reads the Go struct, and is the one whose compiling is timed.
type engine struct {
	name   string
	setUps []setUp
}

var engines = []engine{
	{"Tarry", []setUp{inTarry}},
	{"expr", []setUp{exprOnStruct, exprOnMap}},
	{"cel-go", []setUp{celOnStruct, celOnMap}},
}

func inTarry(r rule, o *order) (decision, error) {
	if r.priced {
		return bindTarry(r, o, wantPrice)
	}
	if r.untyped != nil {
		return bindTarry(r, r.untyped(o), true)
	}
	return bindTarry(r, o, true)
}

var tarryOptions = tarry.Options{Tasks: tarry.Tasks{
	"vat_rate": tarry.Task(func(_ context.Context, country string) (int, error) { return vatRate(country), nil }),
}}

func bindTarry[In any, Out comparable](r rule, o In, want Out) (decision, error) {
	ctx := context.Background()
	program, err := tarry.Compile(ctx, "rule.ml", []byte(ruleTypes+r.tarry), tarryOptions)
	if err != nil {
		return nil, err
	}
	f, err := tarry.Bind[In, Out](program, "main")
	return func() bool {
		got, err := f.Call(ctx, o)
		return got == want && err == nil
	}, err
}

func exprOnStruct(r rule, o *order) (decision, error) {
	if r.untyped != nil {
		return exprOnMap(r, o)
	}
	return inExpr(r, o)
}

// exprOnMap is spared the struct: the map is made once, outside the timing.
func exprOnMap(r rule, o *order) (decision, error) { return inExpr(r, r.asMap(o)) }

func (r rule) asMap(o *order) map[string]any {
	if r.untyped != nil {
		return r.untyped(o)
	}
	return fieldsOf(o)
}

// inExpr declares the types, keeps one machine, and calls the host without reflection.
func inExpr(r rule, env any) (decision, error) {
	host := func(args ...any) (any, error) { return vatRate(args[0].(string)), nil }
	program, err := expr.Compile(r.expr, expr.Env(env), expr.Function("vat_rate", host, vatRate))
	var machine vm.VM
	return func() bool {
		got, _ := machine.Run(program, env)
		if fields, ok := got.(map[string]any); ok {
			return price{fields["total"].(int), fields["discount"].(int)} == wantPrice
		}
		return got == true
	}, err
}

var celEnv = sync.OnceValues(func() (*cel.Env, error) {
	host := func(country ref.Val) ref.Val { return types.Int(vatRate(string(country.(types.String)))) }
	itemType := reflect.TypeFor[item]()
	return cel.NewEnv(
		ext.Strings(), ext.Math(), ext.Lists(),
		ext.NativeTypes(itemType, ext.ParseStructTags(true)),
		cel.Variable("amount", cel.IntType),
		cel.Variable("country", cel.StringType),
		cel.Variable("vip", cel.BoolType),
		cel.Variable("age", cel.IntType),
		cel.Variable("items", cel.ListType(cel.ObjectType(path.Base(itemType.PkgPath())+".item"))),
		cel.Variable("stock", cel.MapType(cel.StringType, cel.IntType)),
		cel.Function("vat_rate", cel.Overload("vat_rate", []*cel.Type{cel.StringType}, cel.IntType, cel.UnaryBinding(host))),
	)
})

// celUntypedEnv lets an item be a struct or a map, and a number be of any type.
var celUntypedEnv = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		ext.NativeTypes(reflect.TypeFor[item](), ext.ParseStructTags(true)),
		cel.CrossTypeNumericComparisons(true),
		cel.Variable("amount", cel.IntType),
		cel.Variable("country", cel.StringType),
		cel.Variable("vip", cel.BoolType),
		cel.Variable("age", cel.IntType),
		cel.Variable("items", cel.ListType(cel.DynType)),
	)
})

// An orderActivation gives cel-go the fields of the struct without reflection.
type orderActivation struct{ *order }

func (orderActivation) Parent() cel.Activation { return nil }

func (a orderActivation) ResolveName(name string) (any, bool) {
	switch name {
	case "amount":
		return types.Int(a.Amount), true
	case "country":
		return types.String(a.Country), true
	case "vip":
		return types.Bool(a.VIP), true
	case "stock":
		return a.Stock, true
	case "age":
		return types.Int(a.Age), true
	}
	return a.Items, name == "items"
}

func celOnStruct(r rule, o *order) (decision, error) {
	if r.untyped != nil {
		return celOnMap(r, o)
	}
	return inCEL(r, orderActivation{o})
}

// celOnMap converts the fields to cel-go's own values beforehand.
func celOnMap(r rule, o *order) (decision, error) {
	env, err := celEnv()
	if err != nil {
		return nil, err
	}
	fields := r.asMap(o)
	for name, value := range fields {
		fields[name] = env.CELTypeAdapter().NativeToValue(value)
	}
	activation, err := cel.NewActivation(fields)
	if err != nil {
		return nil, err
	}
	return inCEL(r, activation)
}

// inCEL checks the types and optimises. It tracks no cost and watches no context, though Tarry always does both.
func inCEL(r rule, activation cel.Activation) (decision, error) {
	env, err := celEnv()
	if r.untyped != nil {
		env, err = celUntypedEnv()
	}
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(r.cel)
	if issues.Err() != nil {
		return nil, issues.Err()
	}
	program, err := env.Program(checked, cel.EvalOptions(cel.OptOptimize))
	return func() bool {
		got, _, _ := program.Eval(activation)
		if fields, ok := got.(traits.Mapper); ok {
			total, discount := fields.Get(types.String("total")), fields.Get(types.String("discount"))
			return price{int(total.(types.Int)), int(discount.(types.Int))} == wantPrice
		}
		return got == types.True
	}, err
}
