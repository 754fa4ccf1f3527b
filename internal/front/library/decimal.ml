(* Exact decimal numbers, for money. More than 38 digits, or 38 places, is an overflow fault. *)

(** A number and its places: "1.50" stays "1.50". [=], [<] and [compare] go by value. In JSON one is a string, and a
    number is read exactly too. *)
type t = { high : int; low : int; places : int } [@@builtin "decimal"] [@@abstract]

(** [Half_even] takes a tie to the even digit, and [Half_up] away from zero. [Down] is towards zero, [Up] away from it. *)
type rounding = Half_even | Half_up | Down | Up

external divide : int -> int -> t -> t -> t = "%decimal_div" [@@private]
external truncate : t -> int = "%int_of_decimal" [@@private]

(** An integer, with no places. *)
external of_int : int -> t = "%decimal_of_int"

(** 0, with no places. *)
let zero = of_int 0

(** Reads text such as "12.50", "-3" or "1e-3". Nothing is rounded: too many digits give [None] too. *)
external of_string_opt : string -> t option = "%parse_decimal"

(** As [of_string_opt], but raises [Invalid_argument]. *)
let of_string text =
  match of_string_opt text with
  | Some d -> d
  | None -> invalid_arg ("Decimal.of_string: \"" ^ text ^ "\" is not a decimal of at most 38 digits")

(** The number with all of its places, and no exponent. *)
external to_string : t -> string = "%string_of_decimal"

(** -1, 0 or 1, by value: 1.0 equals 1.00. *)
external compare : t -> t -> int = "%decimal_compare"

let code = function Half_even -> 0 | Half_up -> 1 | Down -> 2 | Up -> 3 [@@private]

(** The quotient, rounded once to so many places. Raises [Division_by_zero]. *)
let div ~places rounding a b =
  if b.high = 0 && b.low = 0 then raise Division_by_zero else divide places (code rounding) a b

(** The number with exactly so many places. Negative places round to tens, hundreds and so on. *)
let round ~places rounding d = divide places (code rounding) d { high = 0; low = 1; places = 0 }

(** The number rounded to an integer. One that is too large for [int] is an overflow fault. *)
let to_int rounding d = truncate (round ~places:0 rounding d)

(** The sum, with the places of whichever has more. *)
external ( + ) : t -> t -> t = "%decimal_add"

(** The difference, with the places of whichever has more. *)
external ( - ) : t -> t -> t = "%decimal_sub"

(** The product, with the places of both together. *)
external ( * ) : t -> t -> t = "%decimal_mul"

(** The same size, with the other sign. *)
let neg d = of_int 0 - d

(** The size, without the sign. *)
let abs d = if compare d (of_int 0) < 0 then neg d else d

(** The digits as one signed number of 128 bits, high half first, and then the places. *)
let to_bits d = (d.high, d.low, d.places)

(** The reverse of [to_bits]. Raises [Invalid_argument] unless the places are from 0 to 38. *)
let of_bits high low places =
  if places < 0 || places > 38 then invalid_arg "Decimal.of_bits" else { high; low; places } + of_int 0
