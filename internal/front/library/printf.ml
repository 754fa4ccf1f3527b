(* Formatted text. The format must be a literal at the call, where the compiler expands it into the pieces below.
   So the types that are written for these four are never used. *)

(** Writes formatted text to standard output. *)
external printf : unit = "%printf"

(** Writes formatted text to standard error. *)
external eprintf : unit = "%eprintf"

(** Returns formatted text. *)
external sprintf : unit = "%sprintf"

(** Passes formatted text to a function, which comes before the format. *)
external ksprintf : unit = "%ksprintf"

external format_int : string -> int -> int -> int -> string = "%format_int" [@@private]
external format_float : string -> int -> int -> float -> string = "%format_float" [@@private]
external length : string -> int = "%string_length" [@@private]

(* A negative width pads on the right. *)
let pad width text =
  let n = length text in
  if width > n then string_make (width - n) ' ' ^ text
  else if width < -n then text ^ string_make (-n - width) ' '
  else text
[@@private]

let of_char c = string_make 1 c [@@private]
let quote_char c = "'" ^ Char.escaped c ^ "'" [@@private]
let quote_string text = "\"" ^ Char.escape text ^ "\"" [@@private]
