(* The type with one value. *)

type t = unit

(** Always true. *)
let equal () () = true

(** Always 0. *)
let compare () () = 0

(** Always "()". *)
let to_string () = "()"
