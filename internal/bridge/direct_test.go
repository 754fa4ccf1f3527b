package bridge_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tarry/tarry/internal/bridge"
	"github.com/tarry/tarry/internal/compile/compiletest"
	"github.com/tarry/tarry/internal/core"
	"github.com/tarry/tarry/internal/machine/bytecode"
	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/machine/vm"
	"github.com/tarry/tarry/internal/run"
)

const declarations = `
type tier = Basic | Silver | Gold
type payment = Cash | Card of string | Split of int * int
type item = { sku : string; cents : int; gift : bool }
type chain = { n : int; next : chain option }
module Names = Map.Make (String)
module Numbers = Set.Make (Int)
type order = {
  stock : item Names.t; counts : int Names.t; labels : string Names.t; lucky : Numbers.t;
  a : int; b : int; small : int; ratio : float; name : string; other : string; flag : bool; tier : tier;
  payment : payment; coupon : int option; first : item; items : item list; numbers : int array; chain : chain;
  placed : Time.t; wait : Time.span option;
}
type verdict = Allow | Deny of string | Review of { score : int; tier : tier }
external rate : string -> int -> int = "rate" [@@pure]
external words : string -> string list = "words" [@@pure]
external worth : item list -> int option -> int = "worth" [@@pure]
exception Found of int
let banned = ["ab"; "c"]
let codes = List.init 200 (fun n -> (string_of_int n, n)) @ [("ab", -1); ("", -2); ("ab", -3)]
let many = List.init 1000 (fun n -> 3 * n)
let rates = [(Gold, 3); (Silver, 2)]
let catalog = Names.of_list (List.map (fun sku -> (sku, { sku = sku ^ "!"; cents = String.length sku; gift = sku = "c" })) banned)
let tiers = Names.of_list [("", Silver); ("abc", Gold)]
module Tiers = Map.Make (struct type t = tier let compare = compare end)
let fees = Tiers.of_list [(Basic, 5); (Gold, 1)]
let nested = Names.singleton "ab" [1; 2]
let primes = Numbers.of_list [2; 3; 7]
let squares = Array.init 4 (fun i -> (i * i, string_of_int i))
`

type (
	item struct {
		SKU   string
		Cents int
		Gift  bool
	}
	chain struct {
		N    uint8
		Next *chain
	}
	payment struct {
		Cash  bool
		Card  *string
		Split *[2]int
	}
	order struct {
		A, B        int
		Small       int16
		Ratio       float32
		Name, Other string
		Flag        bool
		Tier        string
		Payment     payment
		Coupon      *int
		First       *item
		Items       []item
		Numbers     []int
		Chain       chain
		Stock       map[string]item
		Counts      map[string]int
		Labels      map[string]string
		Lucky       map[int]struct{}
		Placed      time.Time
		Wait        *time.Duration
	}
	verdict struct {
		Allow  bool
		Deny   *string
		Review *struct {
			Score int8
			Tier  string
		}
	}
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomOrder(r *rand.Rand) order {
	number := func() int {
		return pick(r, 0, 1, 2, 3, -1, 7, 100, r.IntN(20), r.IntN(20), math.MaxInt64>>(r.IntN(60)))
	}
	text := func() string { return pick(r, "", "ab", "abc", "c") }
	newItem := func() item { return item{text(), number(), r.IntN(2) == 0} }
	o := order{
		A: number(), B: number(), Small: int16(r.IntN(9) - 4), Ratio: pick(r, 0, 0.5, -2, float32(math.NaN())),
		Name: text(), Other: text(), Flag: r.IntN(2) == 0, Tier: pick(r, "Basic", "Silver", "Gold"),
		Payment: pick(r, payment{Cash: true}, payment{Card: new(text())}, payment{Split: &[2]int{number(), number()}}),
		Coupon:  pick(r, nil, new(number())), First: new(newItem()),
		Placed: time.Unix(int64(r.IntN(4e9)), 5), Wait: pick(r, nil, new(time.Duration(number()))),
		Counts: map[string]int{text(): number()}, Labels: map[string]string{text(): text(), "": "none"},
		Stock: map[string]item{text(): newItem(), text(): newItem()}, Lucky: pick(r, nil, map[int]struct{}{number(): {}, 1: {}}),
	}
	for range r.IntN(5) {
		o.Items, o.Numbers = append(o.Items, newItem()), append(o.Numbers, number())
		o.Chain = chain{uint8(r.IntN(256)), new(o.Chain)}
	}
	return o
}

func asStruct(o order) order { return o }

func asGoValues(o order) map[string]any {
	fields := map[string]any{}
	for field, value := range reflect.ValueOf(o).Fields() {
		fields[strings.ToLower(field.Name)] = value.Interface()
	}
	return fields
}

// asDecodedJSON has nothing but the types that decoding makes, apart from the variant, the set and the times.
func asDecodedJSON(o order) (decoded map[string]any) {
	o.Ratio = 0.5
	text := must(json.Marshal(o))
	text = regexp.MustCompile(`"\w+":`).ReplaceAllFunc(text, bytes.ToLower)
	decoder := json.NewDecoder(bytes.NewReader(text))
	if regexp.MustCompile(`\d{16}`).Match(text) {
		decoder.UseNumber()
	}
	_ = decoder.Decode(&decoded)
	decoded["payment"], decoded["lucky"], decoded["placed"], decoded["wait"] = o.Payment, o.Lucky, o.Placed, o.Wait
	for _, key := range []string{"items", "numbers"} {
		if decoded[key] == nil {
			decoded[key] = []any{}
		}
	}
	if o.Flag && o.Coupon == nil {
		delete(decoded, "coupon")
	}
	return decoded
}

func rate(_ context.Context, in struct {
	Name string
	N    int8
},
) (int, error) {
	if in.N == 7 {
		return 0, errors.New("unlucky")
	}
	return len(in.Name) + int(in.N), nil
}

func words(_ context.Context, text string) ([]string, error) { return strings.Split(text, "b"), nil }

func worth(_ context.Context, in struct {
	Items []item
	Bonus *int
},
) (n int, _ error) {
	for _, i := range in.Items {
		n = 3*n + len(i.SKU) + i.Cents%7
	}
	if in.Bonus != nil {
		n -= *in.Bonus % 5
	}
	return n, nil
}

// A bound is one rule, ready to run both ways.
type bound[In, Out any] struct {
	program *core.Program
	entry   *core.Func
	in      *bridge.Plan[In]
	out     *bridge.Plan[Out]
	host    *run.Host
	machine *vm.Machine
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func bind[In, Out any](t *testing.T, body string) *bound[In, Out] {
	tasks := map[string]bridge.Task{"rate": bridge.NewTask(rate), "words": bridge.NewTask(words), "worth": bridge.NewTask(worth)}
	return bindProgram[In, Out](t, declarations+"let main (o : order) = "+body, tasks)
}

func bindProgram[In, Out any](t *testing.T, source string, tasks map[string]bridge.Task) *bound[In, Out] {
	p := compiletest.Program(t, source)
	entry := p.Entry("main").Func
	return &bound[In, Out]{
		program: p, entry: entry,
		in: must(bridge.MatchArguments[In](p, entry)), out: must(bridge.Match[Out](entry.Result)),
		host:    &run.Host{Program: p, Handlers: must(run.Bind(p, run.Needs(p, entry), bridge.Finder(tasks), nil))},
		machine: vm.New(must(bytecode.Compile(p)), state.Limits{Steps: 1e6, Memory: 1 << 20}),
	}
}

func (b *bound[In, Out]) direct(steps int64) *bridge.Direct[In, Out] {
	if b.machine.Steps() == 0 {
		_, _ = b.onMachine(context.Background(), new(In)) // for the globals, whatever the rule makes of that
	}
	return bridge.NewDirect(b.entry, b.in, b.out, b.machine, b.host.Handlers, state.Limits{Steps: steps, Memory: 1 << 20})
}

func (b *bound[In, Out]) onMachine(ctx context.Context, o *In) (out Out, err error) {
	stop, err := b.machine.Start(ctx, b.entry, state.SupplyFunc(func(h state.Heap, into []state.Word) error {
		return b.in.Build(ctx, new(bridge.Copier), h, o, into)
	}))
	if err == nil {
		stop.Result, err = b.host.Finish(ctx, b.machine, b.entry, stop)
	}
	if err == nil {
		err = b.out.Read(ctx, new(bridge.Copier), b.machine.Heap(), []state.Word{stop.Result}, &out)
	}
	return out, err
}

func inPlace[In, Out any](t *testing.T, d *bridge.Direct[In, Out], in *In, out *Out) bool {
	return d.Run(t.Context(), in, out) || d.RunWithLists(t.Context(), in, out)
}

// compare checks that whenever a rule finishes in place, the machine gives the same answer and takes no more steps than
// were allowed. It returns on how many of the orders the machine alone had an answer.
func compare[Out, In any](t *testing.T, body string, orders int, form func(order) In) (missed int) {
	t.Helper()
	b, r := bind[In, Out](t, body), rand.New(rand.NewPCG(5, 6))
	for range 4 {
		_, _ = b.onMachine(t.Context(), new(form(randomOrder(r)))) // which shows what the interfaces hold
	}
	direct := b.direct(1e6)
	for i := range orders {
		var got, scratch Out
		o := form(randomOrder(r))
		want, err := b.onMachine(t.Context(), &o)
		if direct.Outdated() {
			direct = b.direct(1e6)
		}
		if !inPlace(t, direct, &o, &got) {
			if err == nil {
				missed++
			}
			continue
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s\non %+v:\n%+v in place, but %+v, %v", body, o, got, want, err)
		}
		if i%8 == 0 && inPlace(t, b.direct(b.machine.Steps()-1), &o, &scratch) {
			t.Fatalf("%s\non %+v: it finished in fewer than its %d steps", body, o, b.machine.Steps())
		}
	}
	return missed
}

func alwaysInPlace[Out any](t *testing.T, bodies ...string) {
	t.Helper()
	for _, body := range bodies {
		if missed := compare[Out](t, body, 200, asStruct); missed > 0 {
			t.Errorf("%s\nneeded a machine %d times", body, missed)
		}
		if missed := compare[Out](t, body, 50, asGoValues); missed > 0 {
			t.Errorf("%s\nneeded a machine %d times, given a map of Go values", body, missed)
		}
	}
}

func TestRulesThatRunInPlace(t *testing.T) {
	alwaysInPlace[bool](t,
		`o.a > 2 && o.name = "ab" && (o.flag || o.small >= 1)`,
		`let big = o.a > 5 in if big then big && o.flag else not big`,
		`o.ratio < 0.25 || o.ratio *. 2. = 1. || o.ratio >= float_of_int o.small`,
		`o.name < o.other || compare o.other "ab" = 0`,
		`o.tier = Gold || o.tier < Silver`,
		`List.for_all (fun i -> i.gift || not (List.mem i.sku banned)) o.items`,
		`List.exists (fun i -> List.exists (fun j -> j.cents < i.cents && i.sku = j.sku) o.items) o.items`,
		`o.name.[o.small] = 'b'`,
		`o.coupon = Some o.a`,
		`o.a < min_int || o.b > max_int || o.a <= max_int && -1 < o.small && 3 >= o.small && 2 <> o.b`,
		`List.exists (fun i -> String.starts_with ~prefix:o.name i.sku || String.ends_with ~suffix:"bc" i.sku) o.items`,
		`String.contains o.name 'c' || Regex.matches "^(a|ab)$" o.other`,
		`Numbers.mem o.a o.lucky || Numbers.mem o.small o.lucky || (Names.find o.name o.stock).gift`,
		`Numbers.mem o.a primes || Names.mem o.name catalog`,
		`o.placed > Time.of_string "2030-01-01T00:00:00Z" || Option.value o.wait ~default:(Time.hours 1) < Time.seconds 1`,
		`Float.round (float o.small *. 0.4) > 0. || Float.pow 2. o.ratio = 1. || float_of_string_opt o.name = None`,
	)
	alwaysInPlace[int](t,
		`o.a * o.b - o.a / o.b + o.a mod 3 + (o.a lsr 2)`,
		`List.length o.items + Array.length o.numbers + String.length o.name + o.numbers.(o.small)`,
		`List.fold_left (fun sum i -> if i.gift then sum else sum + i.cents) 0 o.items`,
		`Array.fold_left max min_int o.numbers`,
		`match o.payment, o.coupon with Cash, None -> 1 | Card "ab", _ -> 2 | Split (a, b), Some c -> a - b + c | _ -> 0`,
		`List.assoc o.tier rates`,
		`List.length (List.filter (fun i -> i.gift) o.items)`,
		`o.items |> List.filter (fun i -> i.cents < 99) |> List.map (fun i -> (i.sku, i.cents)) |> List.rev
		 |> List.filter_map (fun (sku, n) -> if sku = "" then None else Some n) |> List.fold_left (fun a n -> 2 * a - n) 0`,
		`List.length (List.fold_left (fun seen i -> if List.mem i.sku seen then seen else i.sku :: seen) [] o.items)`,
		`let gifts, rest = List.partition (fun i -> i.gift) o.items in List.length gifts - List.length rest`,
		`List.fold_left (fun n i -> n + List.length (List.filter (fun j -> j.sku = i.sku) o.items)) 0 o.items`,
		`int_of_string (List.nth (String.split_on_char 'b' ("1b" ^ string_of_int o.a ^ o.name)) 1)`,
		`Tiers.find o.tier fees`,
		`worth o.items o.coupon - worth [o.first] (Some o.a)`,
		`(try Names.find o.name o.counts with Not_found -> -1) + Names.cardinal o.labels + Numbers.cardinal o.lucky`,
		`try List.assoc o.tier rates + int_of_string o.name with Not_found -> 1 | Failure why -> String.length why`,
		`match List.iter (fun i -> if i.gift then raise (Found i.cents)) o.items with () -> 0 | exception Found n -> n`,
		`List.length (words o.name) + String.length (List.hd (words "a"))`,
		`Option.value (List.assoc_opt o.name codes) ~default:0 + Bool.to_int (List.mem o.a many)`,
		`let ab = o.name = "ab" in
		 let n = if ab then 1 else if o.name = "x" then 2 else if o.name = "y" then 3 else if o.name = "c" && o.flag then 4
		   else if o.name = "z" then 5 else if o.name = "" then 6 else if o.name = "" then 7 else if o.name = "w" then 8
		   else if o.name = "v" then 9 else if o.name = "c" then 10 else 11 in
		 if ab then -n else n`,
		`match o.small with 0 -> 5 | 1 when o.flag -> 6 | 2 -> 7 | 3 -> 8 | -1 -> 9 | -2 -> 10 | 1 -> 11 | 9 -> 12 | _ -> 0`,
		`Names.find o.name o.counts + String.length (Option.value (Names.find_opt o.other o.labels) ~default:"?????")`,
		`Option.value (List.assoc_opt o.tier rates) ~default:0 + fst squares.(o.small) + Array.length squares`,
		`(match List.find_opt (fun i -> i.gift) o.items with Some i -> i.cents | None -> 0) + 1`,
		`(Names.find o.name catalog).cents + Option.value (String.index_from_opt o.other o.small 'b') ~default:9`,
		`let l = if o.flag then [1; o.a] else if o.a > 2 then [] else [o.small] in 1 + List.fold_left max 0 l`,
		`let rec go a b n = if n <= 0 then a else go b (a + b) (n - 1) in go 0 1 (min o.a 99)`,
		`let rec sum c n = match c.next with None -> n | Some c -> sum c (n + c.n) in sum o.chain 0`,
		`let low, high = List.fold_left (fun (a, b) i -> (b, max a i.cents)) (0, 1) o.items in high - low`,
		`(List.fold_left (fun best i -> if i.cents > best.cents then i else best) o.first o.items).cents`,
		`if o.flag then failwith "no" else rate o.name o.small + rate "" 1`,
	)
	alwaysInPlace[string](t,
		`if o.flag then o.name else if o.a > 1 then "many" else o.first.sku`,
		`let rec swap a b n = if n <= 0 then a else swap b a (n - 1) in swap o.name o.other o.small`,
		`String.uppercase_ascii (String.trim (" " ^ o.name)) ^ "-" ^ string_of_int o.a ^ String.lowercase_ascii "Zé@["`,
		`List.fold_left (fun all i -> i.sku ^ String.sub all 0 o.small) "abcd" o.items`,
		`match Names.find_opt o.name catalog with Some i -> i.sku | None -> snd squares.(1)`,
		`Option.value (Names.find_opt o.name tiers) ~default:Basic`,
		`Printf.sprintf "%s: %.2f, %05d, %x, %g" o.name o.ratio o.small o.a (float o.b)`,
		`String.concat o.name (List.map (fun i -> i.sku) o.items @ [o.other; "!"])`,
		`let t = if o.flag then Gold else o.tier in if o.a > 1 then t else Basic`,
	)
	alwaysInPlace[[]string](t,
		`(if o.flag then ["flagged"] else []) @ (if o.a > 2 then [o.name; "large"] else [])`,
		`Option.value (Regex.find "(a)(x)?(.*)" o.name) ~default:[Regex.replace "b|$" ~by:o.other o.name]`,
		`List.rev_map String.uppercase_ascii (String.split_on_char 'b' o.name)`,
	)
	alwaysInPlace[[]item](t, `o.items`, `List.filter (fun i -> i.gift) o.items @ o.items`,
		`List.mapi (fun n i -> { i with cents = n }) (List.filter (fun i -> i.gift) o.items)`)
	alwaysInPlace[struct {
		At   time.Time
		Wait *time.Duration
	}](t, `Time.add o.placed (Time.days o.small), o.wait`)
	alwaysInPlace[verdict](t, `if o.flag then Allow else if o.a = 1 then Deny o.name else Review { score = o.b; tier = o.tier }`)
	alwaysInPlace[*item](t, `List.find_opt (fun i -> i.cents > 2) o.items`, `{ o.first with cents = o.a }`,
		`Names.find_opt o.name catalog`, `Names.find_opt o.name o.stock`)
}

func TestDecodedJSONRunsInPlace(t *testing.T) {
	for _, body := range []string{
		`o.small > 2 && o.name = "ab" && (o.flag || o.tier = Gold) && o.ratio < 1.`,
		`List.exists (fun i -> i.gift && i.sku = o.first.sku) o.items`,
		`let rec sum c n = match c.next with None -> n | Some rest -> sum rest (n + c.n) in sum o.chain 0`,
		`Names.find_opt o.name o.labels`,
		`if Names.mem o.other o.counts then Names.find o.other o.counts else 0`,
		`match Names.find_opt o.name o.stock with Some i -> Some i.sku | None -> None`,
		`{ o.first with cents = Array.length o.numbers }`,
		`(if o.flag then Allow else if o.small = 1 then Deny o.name else Review { score = 1; tier = o.tier }), Ok (Split (1, 2))`,
		strings.Repeat(`o.name = "x" || o.first.sku = "y" || `, 20) + `o.flag`,
	} {
		if missed := compare[any](t, body, 100, asDecodedJSON); missed > 0 {
			t.Errorf("%s\nneeded a machine %d times", body, missed)
		}
	}
}

func TestRulesThatSometimesNeedAMachine(t *testing.T) {
	for _, body := range []string{
		`if o.flag then String.length (String.escaped o.name) else 1`,
		`match Names.find_opt o.name nested with Some l -> List.length l | None -> 0`,
		`try o.a / o.b with Division_by_zero -> -1`,
		`let rec depth = function [] -> 0 | _ :: rest -> 1 + depth rest in depth o.items`,
		`List.length (List.sort compare (List.map (fun i -> i.cents) o.items))`,
		`let c = if o.flag then Some 1 else o.coupon in print_int 1; Option.value c ~default:0`,
	} {
		if compare[int](t, body, 200, asStruct) == 0 {
			t.Errorf("%s\nnever needed a machine", body)
		}
	}
}

func TestInPlaceGivesUp(t *testing.T) {
	good, ring := randomOrder(rand.New(rand.NewPCG(1, 1))), new(chain)
	ring.Next = ring
	for body, spoil := range map[string]func(*order){
		`o.tier = Gold`:    func(o *order) { o.Tier = "Tin" },
		`o.first.gift`:     func(o *order) { o.First = nil },
		`o.payment = Cash`: func(o *order) { o.Payment = payment{Cash: true, Card: new("")} },
		`o.name = "x"`:     func(o *order) { o.Name = strings.Repeat("x", state.MaxMessage+1) },
		`let rec last c = match c.next with None -> true | Some c -> last c in last o.chain`: func(o *order) { o.Chain = *ring },
	} {
		direct, o := bind[order, bool](t, body).direct(1e5), good
		if !inPlace(t, direct, &o, new(bool)) {
			t.Errorf("%s gave up on a good order", body)
		}
		if spoil(&o); inPlace(t, direct, &o, new(bool)) {
			t.Errorf("%s finished on a bad order", body)
		}
	}
}
