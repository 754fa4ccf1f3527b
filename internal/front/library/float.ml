(* IEEE 754 numbers of double precision. *)

type t = float
type fpclass = Stdlib.fpclass = FP_normal | FP_subnormal | FP_zero | FP_infinite | FP_nan

(** 0. *)
let zero = 0.

(** 1. *)
let one = 1.

(** -1. *)
let minus_one = -1.

(** The ratio of a circle's circumference to its diameter. *)
let pi = 3.141592653589793

(** The same as [Stdlib.infinity]. *)
let infinity = infinity

(** The same as [Stdlib.neg_infinity]. *)
let neg_infinity = neg_infinity

(** The same as [Stdlib.nan]. *)
let nan = nan

(** The same as [nan]. *)
let quiet_nan = nan

(** The same as [Stdlib.max_float]. *)
let max_float = max_float

(** The same as [Stdlib.min_float]. *)
let min_float = min_float

(** The same as [epsilon_float]. *)
let epsilon = epsilon_float

(* Arithmetic *)

(** The same as [~-.]. *)
let neg = ( ~-. )

(** The same as [+.]. *)
let add = ( +. )

(** The same as [-.]. *)
let sub = ( -. )

(** The same as [*.]. *)
let mul = ( *. )

(** The same as [/.]. *)
let div = ( /. )

(** The same as [mod_float]. *)
let rem = mod_float

(** The same as [abs_float]. *)
let abs = abs_float

(** [fma x y z] is [x *. y +. z], rounded only once. *)
external fma : float -> float -> float -> float = "%float_fma"

(** The same as [**]. *)
let pow = ( ** )

(** The same as [Stdlib.sqrt]. *)
let sqrt = sqrt

(** The cube root. *)
let cbrt x = math1 "cbrt" x

(** The same as [Stdlib.exp]. *)
let exp = exp

(** 2 to this power. *)
let exp2 x = math1 "exp2" x

(** The same as [Stdlib.expm1]. *)
let expm1 = expm1

(** The same as [Stdlib.log]. *)
let log = log

(** The logarithm to base 2. *)
let log2 x = math1 "log2" x

(** The same as [Stdlib.log10]. *)
let log10 = log10

(** The same as [Stdlib.log1p]. *)
let log1p = log1p

(** The same as [Stdlib.cos]. *)
let cos = cos

(** The same as [Stdlib.sin]. *)
let sin = sin

(** The same as [Stdlib.tan]. *)
let tan = tan

(** The same as [Stdlib.acos]. *)
let acos = acos

(** The same as [Stdlib.asin]. *)
let asin = asin

(** The same as [Stdlib.atan]. *)
let atan = atan

(** The same as [Stdlib.atan2]. *)
let atan2 = atan2

(** The same as [Stdlib.hypot]. *)
let hypot = hypot

(** The same as [Stdlib.cosh]. *)
let cosh = cosh

(** The same as [Stdlib.sinh]. *)
let sinh = sinh

(** The same as [Stdlib.tanh]. *)
let tanh = tanh

(** The same as [Stdlib.acosh]. *)
let acosh = acosh

(** The same as [Stdlib.asinh]. *)
let asinh = asinh

(** The same as [Stdlib.atanh]. *)
let atanh = atanh

(** The error function. *)
let erf x = math1 "erf" x

(** [1. -. erf x], accurate for large [x]. *)
let erfc x = math1 "erfc" x

(* Rounding, and the parts of a float *)

(** Drops the fraction. *)
let trunc x = math1 "trunc" x

(** The nearest whole number. A half goes away from zero. *)
let round x = math1 "round" x

(** The same as [Stdlib.ceil]. *)
let ceil = ceil

(** The same as [Stdlib.floor]. *)
let floor = floor

(** The float next to the first, on the side of the second. *)
let next_after x towards = math2 "nextafter" x towards

(** The next float up. *)
let succ x = next_after x infinity

(** The next float down. *)
let pred x = next_after x neg_infinity

(** The same as [copysign]. *)
let copy_sign = copysign

(** Whether the sign is minus, as it is for [-0.]. *)
let sign_bit x = copysign 1. x < 0.

(** The same as [Stdlib.frexp]. *)
let frexp = frexp

(** The same as [Stdlib.ldexp]. *)
let ldexp = ldexp

(** The same as [Stdlib.modf]. *)
let modf = modf

(* Tests and conversions *)

(** The same as [Stdlib.classify_float]. *)
let classify_float = classify_float

(** Whether this is neither an infinity nor [nan]. *)
let is_finite = is_finite

(** Whether this is one of the two infinities. *)
let is_infinite x = abs x > max_float

(** Whether this is [nan]. *)
let is_nan (x : float) = x <> x

(** Whether this is a whole number. *)
let is_integer x = is_finite x && trunc x = x

(** The same as [float_of_int]. *)
let of_int = float_of_int

(** The same as [int_of_float]. *)
let to_int = int_of_float

(** The same as [float_of_string]. *)
let of_string = float_of_string

(** The same as [float_of_string_opt]. *)
let of_string_opt = float_of_string_opt

(** The same as [string_of_float]. *)
let to_string = string_of_float

(* Comparison *)

(** -1, 0 or 1 as the first float is less, equal or greater. [nan] equals itself, and is the least. *)
external compare : t -> t -> int = "%cmp"

(** Whether [compare] finds two floats equal. *)
let equal x y = compare x y = 0

let below x y = x < y || (x = y && sign_bit x) [@@private]

(** The lesser, with [-0.] below [0.]; [nan] if either is. *)
let min x y = if is_nan x || below x y then x else y

(** The greater, with [0.] above [-0.]; [nan] if either is. *)
let max x y = if is_nan x || below y x then x else y

(** Both [min] and [max]. *)
let min_max x y = (min x y, max x y)

(** As [min], but passes over a single [nan]. *)
let min_num x y = if is_nan y || below x y then x else y

(** As [max], but passes over a single [nan]. *)
let max_num x y = if is_nan y || below y x then x else y

(** Both [min_num] and [max_num]. *)
let min_max_num x y = (min_num x y, max_num x y)
