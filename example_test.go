package tarry_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"testing/fstest"

	"github.com/tarry/tarry"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	program, err := tarry.Compile(ctx, "quote.ml", []byte(`
		type item = { cents : int; quantity : int }
		type order = { items : item list; coupon : string option }
		type price = { total : int; discount : int }

		let quote order =
		  let sum = List.fold_left (fun sum item -> sum + item.cents * item.quantity) 0 order.items in
		  let discount = if order.coupon = Some "TEN" then sum / 10 else 0 in
		  { total = sum - discount; discount }`), tarry.Options{})
	check(err)

	type Item struct{ Cents, Quantity int }
	type Order struct {
		Items  []Item
		Coupon *string
	}
	type Price struct{ Total, Discount int }
	quote, err := tarry.Bind[Order, Price](program, "quote")
	check(err)

	price, err := quote.Call(ctx, Order{Items: []Item{{250, 2}, {1500, 1}}, Coupon: new("TEN")})
	check(err)
	fmt.Printf("%+v\n", price)
	// Output: {Total:1800 Discount:200}
}

// A variant is a struct with a field for each case, of which just one is set. If no case has an argument, a string will do.
func ExampleBind_variants() {
	ctx := context.Background()
	program, err := tarry.Compile(ctx, "access.ml", []byte(`
		type role = Guest | Member | Admin
		type verdict = Allow | Deny of string

		let may_delete role owns =
		  match role with
		  | Admin -> Allow
		  | Member when owns -> Allow
		  | Member | Guest -> Deny "only its owner may delete it"`), tarry.Options{})
	check(err)

	type Request struct { // several arguments, in order
		Role string
		Owns bool
	}
	type Verdict struct {
		Allow bool
		Deny  *string
	}
	mayDelete, err := tarry.Bind[Request, Verdict](program, "may_delete")
	check(err)

	verdict, err := mayDelete.Call(ctx, Request{"Member", false})
	check(err)
	fmt.Println(verdict.Allow, *verdict.Deny)
	// Output: false only its owner may delete it
}

// The bound is known before the call, so a service can turn away what would cost too much.
func ExampleFunc_Bound() {
	program, err := tarry.Compile(context.Background(), "pairs.ml", []byte(`
		let clash names = List.exists (fun a -> List.mem (a + 1) names) names`), tarry.Options{})
	check(err)
	clash, err := tarry.Bind[[]int, bool](program, "clash")
	check(err)

	for _, length := range []int{10, 10_000} {
		steps, ok := clash.Bound(make([]int, length))
		fmt.Println(length, ok && steps < 1_000_000)
	}
	// Output:
	// 10 true
	// 10000 false
}

func ExampleTask() {
	ctx := context.Background()
	vat := func(_ context.Context, country string) (int, error) { return map[string]int{"DE": 19}[country], nil }
	charge := func(ctx context.Context, cents int) (string, error) {
		// Give attempt.Key to the payment provider, so that a repeated attempt charges nothing more.
		if attempt := tarry.AttemptOf(ctx); attempt.Number == 1 {
			return "", errors.New("the provider is busy")
		}
		return fmt.Sprint("receipt for ", cents), nil
	}
	program, err := tarry.Compile(ctx, "pay.ml", []byte(`
		external vat : string -> int = "vat" [@@pure]
		external charge : int -> string = "charge" [@@retry 2] [@@backoff "1ms"]

		let pay cents = charge (cents + cents * vat "DE" / 100)`),
		tarry.Options{Tasks: tarry.Tasks{"vat": tarry.Task(vat), "charge": tarry.Task(charge)}})
	check(err)
	pay, err := tarry.Bind[int, string](program, "pay")
	check(err)

	receipt, err := pay.Call(ctx, 1000)
	check(err)
	fmt.Println(receipt)
	// Output: receipt for 1190
}

func ExampleProcess() {
	ctx := context.Background()
	program, err := tarry.Compile(ctx, "refund.ml", []byte(`
		external approve : unit -> bool = "approve" [@@signal]
		external refund : int -> string = "refund"

		let main cents = if approve () then refund cents else "refused"`), tarry.Options{})
	check(err)
	process, err := program.Start(ctx, "main", 4200)
	check(err)
	code, err := program.MarshalBinary()
	check(err)
	saved, err := process.MarshalBinary()
	check(err)

	// Days later, on another computer:
	program, err = tarry.Load(code, tarry.Options{})
	check(err)
	process, err = program.Restore(saved)
	check(err)
	check(process.Signal(ctx, "approve", "", true))

	wait := process.Pending()[0]
	var cents int
	check(wait.Args(&cents))
	fmt.Println(wait.Name, cents)
	check(process.Resume(ctx, wait.ID, "refund R-1"))

	var result string
	check(process.Result(&result))
	fmt.Println(result)
	// Output:
	// refund 4200
	// refund R-1
}

func ExampleOptions() {
	ctx := context.Background()
	program, err := tarry.Compile(ctx, "main.ml", []byte(`let main name = print_endline (Greeting.greet name)`), tarry.Options{
		FS:     fstest.MapFS{"greeting.ml": {Data: []byte(`let greet name = "Hello, " ^ name`)}},
		Stdout: os.Stdout,
	})
	check(err)
	_, err = program.Start(ctx, "main", "world")
	check(err)
	// Output: Hello, world
}

func ExampleDiagnostics() {
	_, err := tarry.Compile(context.Background(), "rule.ml", []byte(`let net total = totl - 5`), tarry.Options{})
	if diagnostics, ok := errors.AsType[tarry.Diagnostics](err); ok {
		fmt.Println(diagnostics[0].Position, diagnostics[0].Code) // Report has the marked source, for the rule's author
	}
	// Output: rule.ml:1:17 unknown-name
}

func ExampleFault() {
	ctx := context.Background()
	program, err := tarry.Compile(ctx, "spin.ml", []byte(`let rec spin n = if n = 0 then 0 else spin (- n)`),
		tarry.Options{Unbounded: true, MaxSteps: 10_000})
	check(err)
	spin, err := tarry.Bind[int, int](program, "spin")
	check(err)

	_, err = spin.Call(ctx, 1)
	if fault, ok := errors.AsType[*tarry.Fault](err); ok {
		fmt.Println(fault.Cause == tarry.StepLimit, fault.Limit)
	}
	// Output: true 10000
}

func ExampleException() {
	ctx := context.Background()
	program, err := tarry.Compile(ctx, "share.ml", []byte(`let share people = 100 / people`), tarry.Options{})
	check(err)
	share, err := tarry.Bind[int, int](program, "share")
	check(err)

	_, err = share.Call(ctx, 0)
	if raised, ok := errors.AsType[*tarry.Exception](err); ok {
		fmt.Println(raised.Name, "in", raised.Stack[0].Func, "at", raised.Stack[0].Position)
	}
	// Output: Division_by_zero in share at share.ml:1:20
}
