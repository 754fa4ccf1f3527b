(* JSON, for data whose shape is not known beforehand. *)

(** An object keeps its members in the order written. [Int 1] and [Float 1.] are equal. *)
type t =
  | Null
  | Bool of bool
  | Int of int
  | Float of float
  | String of string
  | List of t list
  | Object of (string * t) list
[@@builtin "json"]

external read : string -> ('a, string) result = "%json_read" [@@private]
external write : 'a -> (string, string) result = "%json_write" [@@private]
external compare_int_float : int -> float -> int = "%compare_int_float" [@@private]

let or_invalid name = function Ok x -> x | Error problem -> invalid_arg (name ^ ": " ^ problem) [@@private]

(** Reads JSON text. An error says what is wrong, and where. *)
let parse text : (t, string) result = read text

(** JSON text on one line. Raises [Invalid_argument] for [nan], an infinity or a string that is not UTF-8. *)
let to_string (json : t) = or_invalid "Json.to_string" (write json)

let rec lookup key = function [] -> None | (k, value) :: rest -> if k = key then Some value else lookup key rest
[@@private]

(** The first member with this key, if the value is an object that has one. *)
let member key = function Object members -> lookup key members | _ -> None

(** Any plain data as JSON, in the form that the host would see. Raises as [to_string] does. *)
let encode value : t = or_invalid "Json.encode" (parse (or_invalid "Json.encode" (write value)))

(** Plain data from JSON, at the type that the use calls for. An error gives the path to what does not fit. *)
let decode (json : t) : ('a, string) result = match write json with Ok text -> read text | Error problem -> Error problem

let rank = function Null -> 0 | Bool _ -> 1 | Int _ | Float _ -> 2 | String _ -> 3 | List _ -> 4 | Object _ -> 5
[@@private]

(* What [compare] and [=] are at this type. *)
let order a b =
  match (a, b) with
  | Bool x, Bool y -> compare x y
  | Int x, Int y -> compare x y
  | Float x, Float y -> compare x y
  | Int x, Float y -> compare_int_float x y
  | Float x, Int y -> -compare_int_float y x
  | String x, String y -> compare x y
  | List x, List y -> compare x y
  | Object x, Object y -> compare x y
  | _ -> compare (rank a) (rank b)
[@@private]
