(* Answers that may be errors. *)

type ('a, 'e) t = ('a, 'e) result = Ok of 'a | Error of 'e

(** [ok x] is [Ok x]. *)
let ok x = Ok x

(** [error e] is [Error e]. *)
let error e = Error e

(** The answer, or else [default]. *)
let value result ~default = match result with Ok x -> x | Error _ -> default

(** The answer. Raises [Invalid_argument] for an [Error]. *)
let get_ok = function Ok x -> x | Error _ -> invalid_arg "result is Error _"

(** The error. Raises [Invalid_argument] for an [Ok]. *)
let get_error = function Error e -> e | Ok _ -> invalid_arg "result is Ok _"

(** Passes any answer on to a function that may itself give an error. *)
let bind result f = match result with Ok x -> f x | Error e -> Error e

(** Removes one level of [Ok]. *)
let join = function Ok inner -> inner | Error e -> Error e

(** Applies a function to any answer. *)
let map f = function Ok x -> Ok (f x) | Error e -> Error e

(** Applies a function to any error. *)
let map_error f = function Ok x -> Ok x | Error e -> Error (f e)

(** [ok] applied to the answer, or [error] to the error. *)
let fold ~ok ~error = function Ok x -> ok x | Error e -> error e

(** Calls a function on any answer. *)
let iter f = function Ok x -> f x | Error _ -> ()

(** Calls a function on any error. *)
let iter_error f = function Error e -> f e | Ok _ -> ()

(** Whether this is an answer. *)
let is_ok = function Ok _ -> true | Error _ -> false

(** Whether this is an error. *)
let is_error = function Ok _ -> false | Error _ -> true

(** Whether both are answers that pass [ok], or both errors that pass [error]. *)
let equal ~ok ~error (a : ('a, 'e) result) (b : ('a, 'e) result) =
  match (a, b) with Ok x, Ok y -> ok x y | Error x, Error y -> error x y | _ -> false

(** Orders answers by [ok], and after them errors by [error]. *)
let compare ~ok ~error (a : ('a, 'e) result) (b : ('a, 'e) result) =
  match (a, b) with Ok x, Ok y -> ok x y | Error x, Error y -> error x y | Ok _, Error _ -> -1 | Error _, Ok _ -> 1

(** Any answer, as an option. *)
let to_option = function Ok x -> Some x | Error _ -> None

(** Any answer, as a list. *)
let to_list = function Ok x -> [ x ] | Error _ -> []
