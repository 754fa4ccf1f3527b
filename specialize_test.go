package tarry_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/tarry/tarry"
)

const tiers = `
type tier = { over : int; percent : int }
let price tiers cents =
  match List.find_opt (fun t -> cents > t.over) tiers with
  | Some t -> cents - cents * t.percent / 100
  | None -> cents`

// One tenant's table is compiled into the rule, so that the steps no longer depend on it.
func ExampleProgram_Specialize() {
	type Tier struct{ Over, Percent int }
	ctx := context.Background()
	general, err := tarry.Compile(ctx, "price.ml", []byte(tiers), tarry.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fast, err := general.Specialize(ctx, "price", map[string]any{"tiers": []Tier{{10_000, 15}, {5_000, 5}}})
	if err != nil {
		log.Fatal(err)
	}
	price, err := tarry.Bind[int, int](fast, "price")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(price.Call(ctx, 8_000))
	// Output: 7600 <nil>
}

func TestSpecializeRefuses(t *testing.T) {
	general, err := tarry.Compile(t.Context(), "price.ml", []byte(tiers), tarry.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		entry  string
		static map[string]any
		want   string
	}{
		{"prize", nil, "no entry `prize`"},
		{"price", map[string]any{"teirs": nil}, "no parameter `teirs`"},
		{"price", map[string]any{"cents": "ten"}, "string"},
		{"price", map[string]any{"cents": 1, "tiers": []any{3}}, `the value of "tiers", at [0]`},
	} {
		if _, err := general.Specialize(t.Context(), c.entry, c.static); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
