(* Opened in every file. Every start pays for typing it, so it stays small and mentions no other module. *)

type int [@@builtin "int"]
type float [@@builtin "float"]
type char [@@builtin "char"]
type string [@@builtin "string"]
type 'a array [@@builtin "array"]
type exn [@@builtin "exn"]
type 'a option = None | Some of 'a [@@builtin "option"]
type ('a, 'e) result = Ok of 'a | Error of 'e [@@builtin "result"]

(* Exceptions *)

(** What was looked for is not there. *)
exception Not_found

(** An argument is outside a function's domain. *)
exception Invalid_argument of string

(** An integer was divided by zero. *)
exception Division_by_zero

(** A task's last attempt failed: the task's name and its message. *)
exception Task_failed of string * string

(** An at-most-once task was interrupted, and may or may not have taken effect. *)
exception Task_unknown of string

(** The fiber that was waited for was cancelled, or failed. *)
exception Was_cancelled

(** A function has no answer for its arguments. *)
exception Failure of string

(** An [assert] failed: its file, line and column. *)
exception Assert_failure of (string * int * int)

(** For a program's own use, as a way out of a loop. *)
exception Exit

(** For a program's own use: nothing in the library raises it. *)
exception End_of_file

(** Never raised, since every match covers every case. *)
exception Match_failure of (string * int * int)

(** Never raised: reaching the memory limit is a fault, which no handler catches. *)
exception Stack_overflow

(** Never raised: reaching the memory limit is a fault, which no handler catches. *)
exception Out_of_memory

(** Throws an exception. *)
external raise : exn -> 'a = "%raise"

(** The same as [raise]. *)
external raise_notrace : exn -> 'a = "%raise"

(** Raises [Invalid_argument] with this message. *)
let invalid_arg message = raise (Invalid_argument message)

(** Raises [Failure] with this message. *)
let failwith message = raise (Failure message)

(* Comparison *)

(** Whether two values have the same contents. [nan] equals nothing. *)
external ( = ) : 'a -> 'a -> bool = "%eq"

(** The opposite of [=]. *)
external ( <> ) : 'a -> 'a -> bool = "%ne"

(** Whether the first value comes before the second. *)
external ( < ) : 'a -> 'a -> bool = "%lt"

(** Whether the first value comes after the second. *)
external ( > ) : 'a -> 'a -> bool = "%gt"

(** Whether the first value comes before the second, or equals it. *)
external ( <= ) : 'a -> 'a -> bool = "%le"

(** Whether the first value comes after the second, or equals it. *)
external ( >= ) : 'a -> 'a -> bool = "%ge"

(** -1, 0 or 1 as the first value is less, equal or greater. Here [nan] equals itself, and is the least float. *)
external compare : 'a -> 'a -> int = "%cmp"

(** The lesser of two values. *)
let min a b = if a <= b then a else b

(** The greater of two values. *)
let max a b = if a >= b then a else b

(* Booleans and functions *)

(** True for false, and false for true. *)
external not : bool -> bool = "%not"

(** Whether both hold. The second is evaluated only if the first holds. *)
external ( && ) : bool -> bool -> bool = "%and"

(** Whether either holds. The second is evaluated only if the first does not. *)
external ( || ) : bool -> bool -> bool = "%or"

(** [x |> f] is [f x]. *)
external ( |> ) : 'a -> ('a -> 'b) -> 'b = "%revapply"

(** [f @@ x] is [f x]. *)
external ( @@ ) : ('a -> 'b) -> 'a -> 'b = "%apply"

(** Discards a value. *)
let ignore _ = ()

(* Integers *)

(** The sum. Here and in all integer arithmetic, a result that needs more than 64 bits is a fault. *)
external ( + ) : int -> int -> int = "%int_add"

(** The difference. *)
external ( - ) : int -> int -> int = "%int_sub"

(** The product. *)
external ( * ) : int -> int -> int = "%int_mul"

(** The quotient, rounded towards zero. Raises [Division_by_zero]. *)
external ( / ) : int -> int -> int = "%int_div"

(** The remainder, which has the sign of the dividend. Raises [Division_by_zero]. *)
external ( mod ) : int -> int -> int = "%int_mod"

(** Unary minus. *)
let ( ~- ) n = 0 - n

(** Unary plus. *)
external ( ~+ ) : int -> int = "%identity"

(** One more. *)
let succ n = n + 1

(** One less. *)
let pred n = n - 1

(** The distance from zero. *)
let abs n = if n >= 0 then n else 0 - n

(** The greatest int, 2^63 - 1. *)
let max_int = 9_223_372_036_854_775_807

(** The least int, -2^63. *)
let min_int = -9_223_372_036_854_775_808

(** The bits that are set in both. *)
external ( land ) : int -> int -> int = "%bit_and"

(** The bits that are set in either. *)
external ( lor ) : int -> int -> int = "%bit_or"

(** The bits that are set in just one. *)
external ( lxor ) : int -> int -> int = "%bit_xor"

(** The bits that are not set. *)
let lnot n = n lxor (-1)

(** Shifts left, losing the top bits. Every shift takes its count modulo 64. *)
external ( lsl ) : int -> int -> int = "%shift_left"

(** Shifts right, bringing in zeros. *)
external ( lsr ) : int -> int -> int = "%shift_right_logical"

(** Shifts right, keeping the sign. *)
external ( asr ) : int -> int -> int = "%shift_right"

(* Floats *)

external math1 : string -> float -> float = "%float_math1" [@@private]
external math2 : string -> float -> float -> float = "%float_math2" [@@private]

(** The sum of two floats. *)
external ( +. ) : float -> float -> float = "%float_add"

(** The difference of two floats. *)
external ( -. ) : float -> float -> float = "%float_sub"

(** The product of two floats. *)
external ( *. ) : float -> float -> float = "%float_mul"

(** The quotient of two floats. Dividing by zero gives an infinity or [nan]. *)
external ( /. ) : float -> float -> float = "%float_div"

(** Unary minus on a float. *)
external ( ~-. ) : float -> float = "%float_neg"

(** Unary plus on a float. *)
external ( ~+. ) : float -> float = "%identity"

(** The first raised to the power of the second. *)
let ( ** ) x y = math2 "pow" x y

(** The square root. *)
external sqrt : float -> float = "%float_sqrt"

(** The distance from zero. *)
external abs_float : float -> float = "%float_abs"

(** The nearest float to an int. *)
external float_of_int : int -> float = "%float_of_int"

(** The same as [float_of_int]. *)
external float : int -> float = "%float_of_int"

(** Drops the fraction. [nan], or a result that is no int, is an overflow fault. *)
external int_of_float : float -> int = "%int_of_float"

(** The same as [int_of_float]. *)
external truncate : float -> int = "%int_of_float"

(** The nearest whole number that is not below. *)
let ceil x = math1 "ceil" x

(** The nearest whole number that is not above. *)
let floor x = math1 "floor" x

(** e to this power. *)
let exp x = math1 "exp" x

(** [exp x -. 1.], accurate near zero. *)
let expm1 x = math1 "expm1" x

(** The natural logarithm. *)
let log x = math1 "log" x

(** The logarithm to base 10. *)
let log10 x = math1 "log10" x

(** [log (1. +. x)], accurate near zero. *)
let log1p x = math1 "log1p" x

(** The cosine of an angle in radians. *)
let cos x = math1 "cos" x

(** The sine of an angle in radians. *)
let sin x = math1 "sin" x

(** The tangent of an angle in radians. *)
let tan x = math1 "tan" x

(** The angle, from 0 to pi, with this cosine. *)
let acos x = math1 "acos" x

(** The angle, within pi/2 of zero, with this sine. *)
let asin x = math1 "asin" x

(** The angle, within pi/2 of zero, with this tangent. *)
let atan x = math1 "atan" x

(** [atan2 y x] is the angle of the point (x, y), within pi of zero. *)
let atan2 y x = math2 "atan2" y x

(** The distance of the point (x, y) from the origin. *)
let hypot x y = math2 "hypot" x y

(** The hyperbolic cosine. *)
let cosh x = math1 "cosh" x

(** The hyperbolic sine. *)
let sinh x = math1 "sinh" x

(** The hyperbolic tangent. *)
let tanh x = math1 "tanh" x

(** The inverse of [cosh]. *)
let acosh x = math1 "acosh" x

(** The inverse of [sinh]. *)
let asinh x = math1 "asinh" x

(** The inverse of [tanh]. *)
let atanh x = math1 "atanh" x

(** The first with the sign of the second. *)
let copysign x y = math2 "copysign" x y

(** The remainder, which has the sign of the dividend. *)
let mod_float x y = math2 "fmod" x y

(** [ldexp x n] is [x] times 2 to the power [n]. *)
let ldexp x n = math2 "ldexp" x (float n)

(** The float above all others. *)
let infinity = 1. /. 0.

(** The float below all others. *)
let neg_infinity = -1. /. 0.

(** The float that is not a number. *)
let nan = abs_float (0. /. 0.)

(** The greatest finite float. *)
let max_float = 1.7976931348623157e308

(** The least positive float that has full precision. *)
let min_float = 2.2250738585072014e-308

(** The gap between 1 and the next float. *)
let epsilon_float = 2.220446049250313e-16

let is_finite x = abs_float x <= max_float [@@private]

(** Splits a float into a fraction, from a half up to 1 in size, and a power of 2. *)
let frexp x =
  if x = 0. || not (is_finite x) then (x, 0)
  else
    let power = truncate (math1 "logb" x) + 1 in
    (ldexp x (0 - power), power)

(** Splits a float into its fraction and its whole part, both with its sign. *)
let modf x =
  let whole = math1 "trunc" x in
  (copysign (if x = whole then 0. else x -. whole) x, whole)

(** The kinds of float. *)
type fpclass = FP_normal | FP_subnormal | FP_zero | FP_infinite | FP_nan

(** Which kind of float this is. *)
let classify_float x =
  if x = 0. then FP_zero
  else if abs_float x < min_float then FP_subnormal
  else if is_finite x then FP_normal
  else if x = x then FP_infinite
  else FP_nan

(* Text *)

external char_of_code : int -> char = "%char_of_code" [@@private]
external format_float : string -> int -> int -> float -> string = "%format_float" [@@private]

(** One string after another. *)
external ( ^ ) : string -> string -> string = "%string_concat"

(** A character's code, from 0 to 255. *)
external int_of_char : char -> int = "%char_code"

(** The character with this code. Raises [Invalid_argument] unless it is from 0 to 255. *)
let char_of_int code = if code < 0 || code > 255 then invalid_arg "char_of_int" else char_of_code code

external string_make : int -> char -> string = "%string_make" [@@private]

(** "true" or "false". *)
let string_of_bool b = if b then "true" else "false"

(** Reads "true" or "false". *)
let bool_of_string_opt = function "true" -> Some true | "false" -> Some false | _ -> None

(** Reads "true" or "false", or else raises [Invalid_argument]. *)
let bool_of_string text = match bool_of_string_opt text with Some b -> b | None -> invalid_arg "bool_of_string"

(** An int in decimal. *)
external string_of_int : int -> string = "%string_of_int"

(** Reads an int, with any sign, underscores, and prefix among 0x, 0o, 0b and 0u. *)
external int_of_string_opt : string -> int option = "%parse_int"

(** As [int_of_string_opt], but raises [Failure] in place of [None]. *)
let int_of_string text = match int_of_string_opt text with Some n -> n | None -> failwith "int_of_string"

(** A float to 12 significant digits, with a point if it would otherwise read as an int. *)
let string_of_float x = if is_finite x then format_float "F" 0 12 x else format_float "g" 0 12 x

(** Reads a float, in decimal or hexadecimal. *)
external float_of_string_opt : string -> float option = "%parse_float"

(** As [float_of_string_opt], but raises [Failure] in place of [None]. *)
let float_of_string text = match float_of_string_opt text with Some x -> x | None -> failwith "float_of_string"

(* Pairs and lists *)

(** The first of a pair. *)
let fst (first, _) = first

(** The second of a pair. *)
let snd (_, second) = second

(** One list after another. It copies the first and shares the second. *)
let rec ( @ ) front back = match front with [] -> back | x :: rest -> x :: (rest @ back)

(* Printing *)

(** Writes a string to standard output. *)
external print_string : string -> unit = "%print"

(** Writes a character to standard output. *)
let print_char c = print_string (string_make 1 c)

(** Writes an int to standard output. *)
let print_int n = print_string (string_of_int n)

(** Writes a float to standard output. *)
let print_float x = print_string (string_of_float x)

(** Writes a string and a newline to standard output. *)
let print_endline text = print_string (text ^ "\n")

(** Writes a newline to standard output. *)
let print_newline () = print_string "\n"

(** Writes a string to standard error. *)
external prerr_string : string -> unit = "%print_error"

(** Writes a character to standard error. *)
let prerr_char c = prerr_string (string_make 1 c)

(** Writes an int to standard error. *)
let prerr_int n = prerr_string (string_of_int n)

(** Writes a float to standard error. *)
let prerr_float x = prerr_string (string_of_float x)

(** Writes a string and a newline to standard error. *)
let prerr_endline text = prerr_string (text ^ "\n")

(** Writes a newline to standard error. *)
let prerr_newline () = prerr_string "\n"

(* What the compiler turns for loops and indexing into. A loop tests before it steps, since its last index may be
   the last int. *)

let rec count_up i last (body : int -> unit) = body i; if i < last then count_up (i + 1) last body [@@private]
let rec count_down i last (body : int -> unit) = body i; if i > last then count_down (i - 1) last body [@@private]
let for_up first last body = if first <= last then count_up first last body [@@private]
let for_down first last body = if first >= last then count_down first last body [@@private]

external string_get : string -> int -> char = "%string_get" [@@private]
external array_get : 'a array -> int -> 'a = "%array_get" [@@private]
external array_length : 'a array -> int = "%array_length" [@@private]
external array_of_list : 'a list -> 'a array = "%array_of_list" [@@private]

(* What the compiler builds an array type's equality, order and conversions from. *)

let rec tabulate f i stop = if i >= stop then [] else f i :: tabulate f (i + 1) stop [@@private]
let rec all_between test i stop = i >= stop || (test i && all_between test (i + 1) stop) [@@private]

let rec first_difference order i stop =
  if i >= stop then 0 else match order i with 0 -> first_difference order (i + 1) stop | sign -> sign
[@@private]

let array_map f a = array_of_list (tabulate (fun i -> f (array_get a i)) 0 (array_length a)) [@@private]

let array_equal equal (a : 'a array) (b : 'a array) =
  let n = array_length a in
  n = array_length b && all_between (fun i -> equal (array_get a i) (array_get b i)) 0 n
[@@private]

let array_order order (a : 'a array) (b : 'a array) =
  let n = array_length a in
  if n <> array_length b then compare n (array_length b)
  else first_difference (fun i -> order (array_get a i) (array_get b i)) 0 n
[@@private]
