(* Integers of 64 bits. A result that does not fit is a fault, except in the wrapping functions. *)

type t = int

(** 0. *)
let zero = 0

(** 1. *)
let one = 1

(** -1. *)
let minus_one = -1

(** The same as [Stdlib.max_int]. *)
let max_int = max_int

(** The same as [Stdlib.min_int]. *)
let min_int = min_int

(** The same as [~-]. *)
let neg = ( ~- )

(** The same as [+]. *)
let add = ( + )

(** The same as [-]. *)
let sub = ( - )

(** The same as [*]. *)
let mul = ( * )

(** The same as [/]. *)
let div = ( / )

(** The same as [mod]. *)
let rem = ( mod )

(** The same as [Stdlib.succ]. *)
let succ = succ

(** The same as [Stdlib.pred]. *)
let pred = pred

(** The same as [Stdlib.abs]. *)
let abs = abs

(** The low 64 bits of the sum. *)
external wrapping_add : int -> int -> int = "%wrapping_add"

(** The low 64 bits of the difference. *)
external wrapping_sub : int -> int -> int = "%wrapping_sub"

(** The low 64 bits of the product. *)
external wrapping_mul : int -> int -> int = "%wrapping_mul"

(** The same as [land]. *)
let logand = ( land )

(** The same as [lor]. *)
let logor = ( lor )

(** The same as [lxor]. *)
let logxor = ( lxor )

(** The same as [lnot]. *)
let lognot = lnot

(** The same as [lsl]. *)
let shift_left = ( lsl )

(** The same as [asr]. *)
let shift_right = ( asr )

(** The same as [lsr]. *)
let shift_right_logical = ( lsr )

(** Whether two ints are the same. *)
external equal : int -> int -> bool = "%eq"

(** -1, 0 or 1 as the first int is less, equal or greater. *)
external compare : int -> int -> int = "%cmp"

(** The lesser of two ints. *)
let min : int -> int -> int = min

(** The greater of two ints. *)
let max : int -> int -> int = max

(** The same as [float_of_int]. *)
let to_float = float_of_int

(** The same as [int_of_float]. *)
let of_float = int_of_float

(** The same as [string_of_int]. *)
let to_string = string_of_int
