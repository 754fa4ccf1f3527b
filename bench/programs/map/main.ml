module Table = Map.Make (Int)

(* The keys are distinct, and come in no order. *)
let main n =
  let key i = i * 7_368_787 mod 1_000_000_007 in
  let rec fill i table = if i = n then table else fill (i + 1) (Table.add (key i) i table) in
  let table = fill 0 Table.empty in
  let rec sum i total = if i = n then total else sum (i + 1) (total + Table.find (key i) table) in
  sum 0 0
