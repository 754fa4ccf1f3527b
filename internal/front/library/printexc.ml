(* Exceptions as text. *)

type t = exn

(** The constructor and its arguments, with an underscore for any that is not a number, a string or a constant. *)
external to_string_default : exn -> string = "%exn_text"

let located (file, line, column) width problem =
  "File \"" ^ file ^ "\", line " ^ string_of_int line ^ ", characters " ^ string_of_int column ^ "-"
  ^ string_of_int (Int.wrapping_add column width) ^ ": " ^ problem
[@@private]

let describe = function
  | Exit -> "Stdlib.Exit"
  | Out_of_memory -> "Out of memory"
  | Stack_overflow -> "Stack overflow"
  | Assert_failure place -> located place 6 "Assertion failed"
  | Match_failure place -> located place 5 "Pattern matching failed"
  | e -> to_string_default e
[@@private]

(** As [to_string_default], but with a sentence for a failed [assert] and the like. *)
let to_string = function Fun.Finally_raised e -> "Fun.Finally_raised: " ^ describe e | e -> describe e
