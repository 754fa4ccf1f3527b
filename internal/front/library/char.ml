(* Characters, which are bytes. *)

type t = char

external escape : string -> string = "%string_escape" [@@private]

(** A character's code, from 0 to 255. *)
external code : char -> int = "%char_code"

(** The character with this code. Raises [Invalid_argument] unless it is from 0 to 255. *)
let chr n = if n < 0 || n > 255 then invalid_arg "Char.chr" else char_of_code n

(** The character whose code is the low eight bits of a number. *)
let unsafe_chr n = char_of_code (n land 255)

(** The character as it would be written between single quotes, in ASCII. *)
let escaped = function '\'' -> "\\'" | '"' -> "\"" | c -> escape (string_make 1 c)

(** Turns A to Z into small letters. *)
let lowercase_ascii = function 'A' .. 'Z' as c -> char_of_code (code c + 32) | c -> c

(** Turns a to z into capitals. *)
let uppercase_ascii = function 'a' .. 'z' as c -> char_of_code (code c - 32) | c -> c

(** Whether two characters are the same. *)
external equal : t -> t -> bool = "%eq"

(** Orders two characters by their codes. *)
external compare : t -> t -> int = "%cmp"
