(* An order that the machine knows. *)

type t = int

let compare = compare
