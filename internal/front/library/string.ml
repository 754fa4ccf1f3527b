(* Strings, which are sequences of bytes. An index outside a string raises [Invalid_argument]. *)

type t = string

external unchecked_sub : string -> int -> int -> string = "%string_sub" [@@private]
external scan : string -> int -> char -> int = "%string_index" [@@private]
external scan_back : string -> int -> char -> int = "%string_last_index" [@@private]
external of_chars : char list -> string = "%string_of_chars" [@@private]

(** The string of no bytes. *)
let empty = ""

(** The number of bytes. *)
external length : string -> int = "%string_length"

(** The byte at an index, counted from 0. [s.[i]] is short for it. *)
external get : string -> int -> char = "%string_get"

(** The same as [get]: the index is still checked. *)
external unsafe_get : string -> int -> char = "%string_get"

(** Joins the pieces, with the separator between each two. *)
external concat : string -> string list -> string = "%string_join"

(** The same as [^]. *)
external cat : string -> string -> string = "%string_concat"

(** Whether two strings have the same bytes. *)
external equal : t -> t -> bool = "%eq"

(** Orders two strings by their first bytes that differ. A string comes after its prefixes. *)
external compare : t -> t -> int = "%cmp"

(** [make n c] is [n] copies of [c]. Raises [Invalid_argument] if [n] is negative. *)
let make n c = if n < 0 then invalid_arg "Bytes.create" else string_make n c

(* Characters are packed into pieces as they come, since a list of them all would be many times the string's size. *)
let rec build f i stop chars pieces =
  if i >= stop then concat "" (List.rev (of_chars (List.rev chars) :: pieces))
  else
    let chars = f i :: chars in
    if i land 255 = 255 then build f (i + 1) stop [] (of_chars (List.rev chars) :: pieces)
    else build f (i + 1) stop chars pieces
[@@private]

(** [init n f] has the bytes [f 0] to [f (n - 1)]. Raises [Invalid_argument] if [n] is negative. *)
let init n f = if n < 0 then invalid_arg "Bytes.create" else build f 0 n [] []

(** [sub s start n] is the [n] bytes from [start]. *)
let sub s start n =
  if start < 0 || n < 0 || start > length s - n then invalid_arg "String.sub / Bytes.sub" else unchecked_sub s start n

(** The pieces between the separators, empty ones included. *)
external split_on_char : char -> string -> string list = "%string_split"

(** Whether the string begins with [prefix]. *)
let starts_with ~prefix s =
  let n = length prefix in
  n <= length s && unchecked_sub s 0 n = prefix

(** Whether the string ends with [suffix]. *)
let ends_with ~suffix s =
  let n = length suffix in
  n <= length s && unchecked_sub s (length s - n) n = suffix

(* Iteration, from the first byte to the last *)

(** Calls a function on each index and its byte. *)
let iteri f s = for_up 0 (length s - 1) (fun i -> f i (get s i))

(** Calls a function on each byte. *)
let iter f s = for_up 0 (length s - 1) (fun i -> f (get s i))

(** The results of a function on each index and its byte. *)
let mapi f s = build (fun i -> f i (get s i)) 0 (length s) [] []

(** The results of a function on each byte. *)
let map f s = build (fun i -> f (get s i)) 0 (length s) [] []

let rec fold_from i f acc s = if i >= length s then acc else fold_from (i + 1) f (f acc (get s i)) s [@@private]
let rec fold_before i f s acc = if i <= 0 then acc else fold_before (i - 1) f s (f (get s (i - 1)) acc) [@@private]

(** [fold_left f start "ab"] is [f (f start 'a') 'b']. *)
let fold_left f acc s = fold_from 0 f acc s

(** [fold_right f "ab" start] is [f 'a' (f 'b' start)]: the last byte comes first. *)
let fold_right f s acc = fold_before (length s) f s acc

(** Whether every byte passes the test. Stops at the first that fails. *)
let for_all test s = all_between (fun i -> test (get s i)) 0 (length s)

(** Whether some byte passes the test. Stops at the first that does. *)
let exists test s = not (for_all (fun c -> not (test c)) s)

(* Transforming *)

let is_blank = function ' ' | '\012' | '\n' | '\r' | '\t' -> true | _ -> false [@@private]

let rec trim_between s start stop =
  if start >= stop then ""
  else if is_blank (get s start) then trim_between s (start + 1) stop
  else if is_blank (get s (stop - 1)) then trim_between s start (stop - 1)
  else unchecked_sub s start (stop - start)
[@@private]

(** Drops spaces, tabs, form feeds and line ends from both ends. *)
let trim s = trim_between s 0 (length s)

(** The string as it would be written between double quotes, in ASCII. *)
external escaped : string -> string = "%string_escape"

(** Turns a to z into capitals. *)
external uppercase_ascii : string -> string = "%string_upper"

(** Turns A to Z into small letters. *)
external lowercase_ascii : string -> string = "%string_lower"

let map_first f s = if length s <= 0 then s else f (unchecked_sub s 0 1) ^ unchecked_sub s 1 (length s - 1) [@@private]

(** [uppercase_ascii] on the first byte alone. *)
let capitalize_ascii s = map_first uppercase_ascii s

(** [lowercase_ascii] on the first byte alone. *)
let uncapitalize_ascii s = map_first lowercase_ascii s

(* Searching. A scan gives -1 if it finds nothing. *)

let or_not_found i = if i < 0 then raise Not_found else i [@@private]
let or_none i = if i < 0 then None else Some i [@@private]
let scan_from name s i c = if i < 0 || i > length s then invalid_arg name else scan s i c [@@private]
let scan_back_from name s i c = if i < -1 || i >= length s then invalid_arg name else scan_back s i c [@@private]

(** The index of a byte's first occurrence. Raises [Not_found] if it has none. *)
let index s c = or_not_found (scan s 0 c)

(** The index of a byte's first occurrence. *)
let index_opt s c = or_none (scan s 0 c)

(** The index of a byte's last occurrence. Raises [Not_found] if it has none. *)
let rindex s c = or_not_found (scan_back s (length s - 1) c)

(** The index of a byte's last occurrence. *)
let rindex_opt s c = or_none (scan_back s (length s - 1) c)

(** As [index], looking from an index onwards. *)
let index_from s i c = or_not_found (scan_from "String.index_from / Bytes.index_from" s i c)

(** As [index_opt], looking from an index onwards. *)
let index_from_opt s i c = or_none (scan_from "String.index_from_opt / Bytes.index_from_opt" s i c)

(** As [rindex], looking from an index backwards. *)
let rindex_from s i c = or_not_found (scan_back_from "String.rindex_from / Bytes.rindex_from" s i c)

(** As [rindex_opt], looking from an index backwards. *)
let rindex_from_opt s i c = or_none (scan_back_from "String.rindex_from_opt / Bytes.rindex_from_opt" s i c)

(** Whether a byte occurs. *)
let contains s c = scan s 0 c >= 0

(** Whether a byte occurs at an index or after it. *)
let contains_from s i c = scan_from "String.contains_from / Bytes.contains_from" s i c >= 0

(** Whether a byte occurs at an index or before it. *)
let rcontains_from s i c =
  if i < 0 || i >= length s then invalid_arg "String.rcontains_from / Bytes.rcontains_from" else scan_back s i c >= 0

(* Encodings *)

(** The byte at an index, from 0 to 255. *)
let get_uint8 s i = int_of_char (get s i)

(** The byte at an index, from -128 to 127. *)
let get_int8 s i = (get_uint8 s i lsl 56) asr 56

(** The two bytes at an index, high one first, from 0 to 65535. *)
let get_uint16_be s i = (get_uint8 s i lsl 8) lor get_uint8 s (i + 1)

(** The two bytes at an index, low one first, from 0 to 65535. *)
let get_uint16_le s i = get_uint8 s i lor (get_uint8 s (i + 1) lsl 8)

(** The two bytes at an index, high one first, from -32768 to 32767. *)
let get_int16_be s i = (get_uint16_be s i lsl 48) asr 48

(** The two bytes at an index, low one first, from -32768 to 32767. *)
let get_int16_le s i = (get_uint16_le s i lsl 48) asr 48

(* [owed] bytes of a character are still to come, and the next of them must lie from [low] to [high]. *)
let rec valid_from s i owed low high =
  if i >= length s then owed = 0
  else if owed > 0 then low <= get s i && get s i <= high && valid_from s (i + 1) (owed - 1) '\x80' '\xbf'
  else
    match get s i with
    | '\x00' .. '\x7f' -> valid_from s (i + 1) 0 low high
    | '\xc2' .. '\xdf' -> valid_from s (i + 1) 1 '\x80' '\xbf'
    | '\xe0' -> valid_from s (i + 1) 2 '\xa0' '\xbf'
    | '\xed' -> valid_from s (i + 1) 2 '\x80' '\x9f'
    | '\xe1' .. '\xef' -> valid_from s (i + 1) 2 '\x80' '\xbf'
    | '\xf0' -> valid_from s (i + 1) 3 '\x90' '\xbf'
    | '\xf1' .. '\xf3' -> valid_from s (i + 1) 3 '\x80' '\xbf'
    | '\xf4' -> valid_from s (i + 1) 3 '\x80' '\x8f'
    | _ -> false
[@@private]

(** Whether the string is well-formed UTF-8. *)
let is_valid_utf_8 s = valid_from s 0 0 '\x80' '\xbf'
