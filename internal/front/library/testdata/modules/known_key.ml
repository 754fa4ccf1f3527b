(* The same order, written out, which the compiler can still see through. *)

type t = int

let compare (a : int) b = if a < b then -1 else if a > b then 1 else 0
