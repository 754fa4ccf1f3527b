package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/tarry/tarry"
)

type basket struct {
	Country      string
	Cents, Items int
	Member       bool
}

// A discountSet is the same rules twice: as data for the interpreter, and as a person would write them.
type discountSet struct {
	data   json.RawMessage
	source string
}

func randomDiscounts(count int) discountSet {
	random := rand.New(rand.NewPCG(1, uint64(count)))
	countries := []string{"NZ", "AU", "US", "DE", "FR"}
	var data []string
	source := "type order = { country : string; cents : int; items : int; member : bool }\n" +
		"let main order =\n  let price = order.cents in\n"
	for range count {
		a, b := countries[random.IntN(5)], countries[random.IntN(5)]
		cents, items, off := random.IntN(2_000_000), random.IntN(20), 1+random.IntN(50)
		data = append(data, fmt.Sprintf(`{"if": {"All": [{"Cents_over": %d}, {"Any": [{"Country": %q}, {"Country": %q}, `+
			`"Member"]}, {"Not": {"Items_over": %d}}]}, "cut": {"Cents": %d}}`, cents, a, b, items, off))
		source += fmt.Sprintf("  let price = if order.cents > %d && (order.country = %q || order.country = %q || "+
			"order.member) && not (order.items > %d) then max 0 (price - %d) else price in\n", cents, a, b, items, off)
	}
	return discountSet{json.RawMessage("[" + strings.Join(data, ",") + "]"), source + "  price"}
}

// specializeSuite times the example's interpreter of discounts beside its residual, and beside the rules written out.
func specializeSuite(s settings) error {
	interpreter, err := os.ReadFile("../examples/specialize/rules.ml")
	if err != nil {
		return err
	}
	printHeading("Rules", "Interpreted", "÷ specialised", "Interpreted, constant", "÷ specialised", "Specialised", "By hand",
		"Specialised ÷ by hand", "Specialising")
	for _, count := range []int{10, 100, 1000} {
		decisions, took, err := fourWays(string(interpreter), randomDiscounts(count))
		if err != nil {
			return err
		}
		t, err := race(s, decisions...)
		if err != nil {
			return err
		}
		ns := func(i int) string { return fmt.Sprintf("%.0f ns", t[i]) }
		ratio := func(i, j int) string { return fmt.Sprintf("%.2f", t[i]/t[j]) }
		printRow(fmt.Sprint(count), ns(0), ratio(0, 2), ns(1), ratio(1, 2), ns(2), ns(3), ratio(2, 3),
			took.Round(100*time.Microsecond).String())
	}
	return nil
}

func fourWays(interpreter string, set discountSet) (decisions []decision, specialising time.Duration, err error) {
	ctx := context.Background()
	// The interpreter keeps its rules in a top-level value, so that it pays nothing to receive them at each call. Bind
	// can itself unroll a loop over a short constant, so one entry finds its rules at run time, as a service would.
	held := fmt.Sprintf("%s\nlet rules = Result.get_ok (Result.bind (Json.parse {|%s|}) Json.decode)\n"+
		"let constant order = main rules order\n"+
		"let shops = [| []; rules |]\nlet interpret order = main shops.(min order.items 1) order", interpreter, set.data)
	general, err := tarry.Compile(ctx, "rules.ml", []byte(held), tarry.Options{Unbounded: true})
	if err != nil {
		return nil, 0, err
	}
	start := time.Now()
	residual, err := general.Specialize(ctx, "main", map[string]any{"discounts": set.data})
	if specialising = time.Since(start); err != nil {
		return nil, 0, err
	}
	byHand, err := tarry.Compile(ctx, "hand.ml", []byte(set.source), tarry.Options{})
	if err != nil {
		return nil, 0, err
	}

	order, want := basket{Country: "DE", Cents: 1_500_000, Items: 4}, 0
	for i, program := range []*tarry.Program{general, general, residual, byHand} {
		price, err := tarry.Bind[basket, int](program, [...]string{"interpret", "constant", "main", "main"}[i])
		if err == nil && i == 0 {
			want, err = price.Call(ctx, order)
		}
		if err != nil {
			return nil, 0, err
		}
		decisions = append(decisions, func() bool {
			got, err := price.Call(ctx, order)
			return err == nil && got == want
		})
	}
	return decisions, specialising, nil
}
