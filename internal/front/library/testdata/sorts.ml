(* Sorts and maps in orders that the compiler hands to the machine. Lists are long enough for every way of sorting. *)
type colour = Red | Green | Blue
type row = { id : int; name : string; tint : colour; size : float; cell : int * char; tags : int list }

let scatter i = (i * 7919 mod 2003) - 1000
let mix total x = ((total * 31) + x + 5000) mod 1_000_003

let row id =
  let k = scatter id in
  let stem = [| ""; "a"; "a\000"; "seven b"; "eight by"; "a name of some length "; "\255" |].(abs k mod 7) in
  let size = if k mod 13 = 0 then nan else if k mod 13 = 1 then -0. else float (k / 100) /. 4. in
  let name = if k mod 3 = 0 then stem else stem ^ string_of_int (k mod 20) in
  { id; name; tint = [| Red; Green; Blue |].(abs k mod 3); size; cell = (k / 50 * 1_000_000_007, Char.chr (abs k mod 5 * 60)); tags = [ k ] }

let rows = List.init 700 row
let digest rows = List.fold_left (fun total r -> mix total r.id) 0 rows

let sorts name order =
  let sorted n = digest (List.stable_sort order (List.filter (fun r -> r.id < n) rows)) in
  Printf.printf "%s %d %d %d %d\n" name (sorted 0) (sorted 2) (sorted 30) (sorted 700)

let by_name a b = String.compare a.name b.name
let by_tint_then_size a b = match compare b.tint a.tint with 0 -> Float.compare a.size b.size | sign -> sign
let by_cell a b = compare (fst b.cell, snd a.cell) (fst a.cell, snd b.cell)

module Rows = Map.Make (struct type t = row let compare a b = let c = by_name b a in if c <> 0 then c else by_cell a b end)
module Cells = Set.Make (struct type t = int * char let compare (a, b) (c, d) = compare (d, a) (b, c) end)
module Names = Set.Make (struct type t = string let compare a b = -compare a b end)

let main () =
  sorts "name" by_name;
  sorts "name downwards" (fun a b -> by_name b a);
  sorts "tint and size" by_tint_then_size;
  sorts "size downwards" (fun a b -> compare b.size a.size);
  sorts "cell" by_cell;
  let some = List.filter (fun r -> r.id mod 3 = 0) rows in
  let m = List.fold_left (fun m r -> Rows.add r r.id m) Rows.empty some in
  let m = List.fold_left (fun m i -> Rows.remove (row (5 * i)) m) m (List.init 30 Fun.id) in
  let found total r = mix total (Option.value (Rows.find_opt r m) ~default:(-1)) in
  Printf.printf "rows %d %d\n" (Rows.fold (fun _ id total -> mix total id) m 0) (List.fold_left found 0 rows);
  let cells = List.fold_left (fun s r -> Cells.add r.cell s) Cells.empty rows in
  Printf.printf "cells %d\n" (Cells.fold (fun (n, c) total -> mix total (abs n mod 1000 + Char.code c)) cells 0);
  let names = List.fold_left (fun s r -> Names.add r.name s) Names.empty rows in
  let before, _, _ = Names.split "eight by" names in
  Printf.printf "names %d %S\n" (Names.cardinal before) (String.concat "," (Names.elements names))
