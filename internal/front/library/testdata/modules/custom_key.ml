(* The same order, disguised, so that keys are found by binary search. *)

type t = int

let compare a b = compare (-b) (-a)
