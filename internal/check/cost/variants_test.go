package cost_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// The rules about values, and not sizes, apply to code that chance would seldom write. So these programs are written
// out, with «one¦of¦several» wherever a slip would make them exponential or endless. The first is right.
var families = []struct{ params, text string }{
	{"en", `let rec visit seen v =
  if «mem v seen¦not (mem v seen)¦mem 0 seen¦mem (v + 1) seen¦mem v seen && v > 2» then seen
  else «List.fold_left visit¦List.fold_left (fun s w -> ignore (visit s w); s)¦List.fold_left (fun s w -> visit (visit s w) w)¦List.fold_left (fun s w -> remove w (visit s w))¦List.fold_left (fun s w -> try visit s w with Exit -> s)»
    «(add v seen)¦seen¦(add 1 seen)¦(add v empty)» (next v)
in List.fold_left visit empty b |> ignore`},
	{"en", `let rec go seen = function
  | [] -> ()
  | v :: rest when mem v seen -> go «seen¦(remove v seen)¦empty» «rest¦(rest @ [ v ])»
  | v :: rest -> go «(add v seen)¦(add v (remove 1 seen))¦(add 2 seen)» «(next v @ rest)¦(rest @ next v)¦(rest @ next v @ rest)¦(v + 1 :: rest)¦(7 :: 8 :: 9 :: next v @ rest)»
in go empty b`},
	{"en", `let rec go seen = function
  | [] -> ()
  | v :: rest ->
    let fresh = List.filter (fun w -> «not (mem w seen)¦not (mem w seen) && w > 1¦not (mem w seen) || w = 1¦mem w seen¦not (mem v seen)») (next v) in
    go (List.fold_left «(fun s w -> add w s)¦(fun _ w -> add w seen)¦(fun s _ -> add v s)¦(fun s w -> if w = 1 then s else add w s)» «seen¦empty» fresh) (rest @ «fresh¦next v»)
in go empty b`},
	{"en", `let push (seen, queue) w = if mem w seen then (seen, «queue¦w :: queue») else («add w seen¦seen», «w :: queue¦w :: w :: queue¦queue @ [ w ]») in
let rec go seen = function
  | [] -> ()
  | v :: rest -> let more, queue = List.fold_left push (seen, rest) (next v) in go «more¦seen» queue
in go empty b`},
	{"nn", `let rec sort = function
  | [] -> []
  | p :: rest as all ->
    sort (List.filter (fun x -> «x < p¦x <= p¦p > x¦x mod 2 = 0¦not (x >= p)¦compare x p < 0¦x < p || x = 3») «rest¦all»)
    @ (p :: sort (List.filter (fun x -> «x >= p¦x > p¦p <= x¦x mod 2 <> 0¦x >= p - 1¦compare x p >= 0¦x <> p») «rest¦all¦b»))
in sort a`},
	{"nd", `let rec take n = function x :: rest when «n > 0¦n <> 0¦n >= 0» -> x :: take «(n - 1)¦n» rest | «_ -> []¦l -> l» in
let rec drop n = function _ :: rest when «n > 0¦n <> 0¦n > 1» -> drop «(n - 1)¦(n - 2)» rest | l -> l in
let rec split l =
  let n = List.length l in
  let half = «n / 2¦n - 1¦1¦b¦n / 3» in
  if n < «2¦1¦3» then l
  else split «(take half l)¦(List.filteri (fun i _ -> i < half) l)¦(List.filteri (fun i _ -> i <= half) l)¦(take (n - 1) l)»
    @ split «(drop half l)¦(List.filteri (fun i _ -> i >= half) l)¦(List.filteri (fun i _ -> i <> half) l)¦(drop 1 l)»
in split a`},
	{"nd", `let ts = Array.of_list a in
let rec items i depth =
  if i >= Array.length ts then i
  else if ts.(i) mod 3 = 0 then «i + 1¦i¦i - 1¦0»
  else let j = items «(i + 1)¦(i + 2)¦i» (depth + 1) in «items j depth¦items (j + 1) depth¦items (j - 1) depth¦items (i + 1) depth + j¦if j > b then items (i + 1) depth else items j depth»
in items «0¦b» 0`},
	{"dd", `let rec go day n =
  if n <= 0 then day
  else if «day mod 7 >= 5¦(day + 3) mod 7 < 6¦day mod 7 <> 0¦day mod 2 = 0 || day mod 3 = 0¦day mod 4 <> 3¦day mod 4 > -3¦(day - 1) mod 5 <> 0 || day mod 5 <> 0»
  then go «(day + 1)¦(day - 1)¦(day + 7)¦day» «n¦(n + 1)»
  else go «(day + 1)¦(day - 1)» (n - 1)
in go a b`},
	{"nd", `let module Key = struct «type t = int let compare = compare let key n = n¦type t = float let compare = compare let key n = 0. /. float n¦type t = int * int let compare = compare let key n = (n, 1)¦type t = int let compare a b = compare a (b + 1) let key n = n» end in
let module Q = Set.Make (Key) in
let rec drain q = if Q.is_empty q then 0 else let first = Q.«min_elt¦max_elt» q in drain «(Q.remove first q)¦(Q.add first (Q.remove first q))¦(Q.remove first (Q.add first q))¦q» in
drain (Q.of_list (List.map Key.key a))`},
	{"dd", `let on n = { Time.year = 2030 + n mod 3; month = 1 + abs n mod 12; day = 1 + abs (7 * n) mod 28 } in
let last = «on b¦{ (on b) with month = 40 }¦Time.add_months (on a) 14¦{ (on a) with day = 31 }» in
let rec go (d : Time.date) =
  if «d > last¦d >= last¦d < last¦d = last¦d.year > last.year¦d.month > last.month¦last < d» then 0
  else 1 + go «(Time.add_days d 1)¦(Time.add_days d (-1))¦(Time.add_months d 1)¦(Time.add_months d (-1))¦(Time.add_days d b)¦(Time.add_days d 0)¦(Time.add_days { d with day = 1 } 28)¦(Time.add_days (Time.add_months d 1) (-28))¦(Time.add_months (Time.add_days d 28) (-1))¦(Time.add_days (Time.add_days d 3) (-3))»
in go (on a)`},
	{"nd", `let on n = { Time.year = 2030; month = 1; day = 1 + abs n mod 31 } in
let rec go closed d n =
  let next = «Time.add_days d 1¦Time.add_days d (-1)¦Time.add_days d 7¦Time.add_months d 1¦Time.add_days d 0¦Time.add_days (Time.add_days d 1) 6» in
  if n <= 0 then d
  else if «Time.weekday next > 5¦Time.weekday d <> 3¦Time.weekday d <> 3 || Time.weekday next <> 4¦Time.weekday d <> 3 || Time.weekday next <> 3¦Time.weekday d < 8¦Time.weekday (on 4) > 2»
    || «List.mem next closed¦List.mem d closed¦List.mem (on 1) closed¦not (List.mem d closed)¦List.exists (fun (c : Time.date) -> c.year <= d.year) closed¦List.exists (fun (c : Time.date) -> c.year = d.year) closed»
  then go «closed¦(next :: closed)» «next¦d» n
  else go closed next (n - 1)
in go (List.map on a) (on b) b`},
	{"nd", `let name n = «"v" ^ string_of_int n¦string_of_int (n / 40)¦string_of_int (n - n)¦string_of_int b ^ "." ^ string_of_int n¦String.sub (string_of_int n) 0 1» in
let rec free used names n =
  if «mem n used¦List.mem (name n) names¦not (mem n used)¦mem 1 used¦mem (n mod 3) used¦mem n used || List.mem (name (n + 1)) names¦List.exists (fun x -> x <= n) a¦mem n used || n > 3»
  then free «used¦(add (n + 1) used)» «names¦(name (n + 1) :: names)» «(n + 1)¦(n - 1)¦n¦(1 - n)¦(if n > 2 then n - 1 else n + 1)» else n
in free (List.fold_left (fun s x -> add x s) empty a) (List.map name a) «1¦b»`},
	{"nd", `let rec go = function
  | [] -> 0
  | ((first, _) as head) :: rest as all ->
    let best = «List.fold_left (fun m x -> if x > m then x else m) head all¦List.fold_left max head rest¦head¦List.fold_left max (b, 0.) all¦List.fold_left (fun _ (x, y) -> (x + 1, y)) head rest¦List.find (fun (x, _) -> x >= first) all¦(match List.find_opt (fun (x, _) -> x > b) all with Some x -> x | None -> (b, 1.))» in
    go (List.filter (fun x -> «fst x <> fst best¦x <> best¦fst x < fst best¦fst x <= fst best¦fst x = fst best¦snd x <> snd best¦fst x <> fst best || fst x = 1¦compare (fst x) (fst best) >= 0¦fst x <> b») «all¦(head :: all)¦(rest @ [ best; (first + 1, 0.) ])»)
in go (List.map (fun x -> (x, 0. /. float x)) a)`},
	{"nn", `let chain l = List.fold_left (fun t x -> if x mod 2 = 0 then T [ T []; t ] else T [ t ]) (T []) l in
let rec check (T rules as schema) (T items as doc) =
  print_int 0;
  if List.length rules mod 2 = 0 then List.iter (fun rule -> check «rule doc¦schema doc¦rule (T [ doc; doc ])¦rule doc; check rule doc») rules
  else List.iter (fun item -> check «schema item¦(T [ schema ]) item¦schema doc¦schema item; check schema item») items
in check (chain a) (chain b)`},
}

const familyPreamble = `type rose = T of rose list
«module S = Set.Make (Int) let mem = S.mem let add = S.add let remove = S.remove let empty = S.empty¦let mem = List.mem let add x s = x :: s let remove x = List.filter (( <> ) x) let empty = []¦let mem = List.mem let add x s = s @ [ x ] let remove x = List.filter (( <> ) x) let empty = []¦module M = Map.Make (Int) let mem x m = M.find_opt x m <> None let add x = M.add x "seen" let remove = M.remove let empty = M.empty»
`

var alternatives = regexp.MustCompile(`«[^»]*»`)

// variant returns a member of one of the families, and the types of its main's parameters.
func variant(random *rand.Rand) (source string, params []byte) {
	family := families[random.IntN(len(families))]
	text := family.text
	if family.params[0] == 'e' {
		text = `let next v = «try List.assoc v a with Not_found -> []¦try List.assoc v a with Not_found -> [ 1; 2 ]¦List.concat_map (fun (u, ws) -> if u = v then ws else []) a¦List.map succ (List.concat_map snd a) @ [ v + 1 ]» in
` + text
	}
	source = fmt.Sprintf("%slet main (a : %s) (b : %s) =\n%s\n", familyPreamble, typeNames[family.params[0]], typeNames[family.params[1]], text)
	return alternatives.ReplaceAllStringFunc(source, func(choice string) string {
		options := strings.Split(strings.Trim(choice, "«»"), "¦")
		return options[random.IntN(2)*random.IntN(len(options))]
	}), []byte(family.params)
}
