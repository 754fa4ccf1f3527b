(* Values that may be absent. *)

type 'a t = 'a option = None | Some of 'a

(** [None]. *)
let none = None

(** [some x] is [Some x]. *)
let some x = Some x

(** The contents, or else [default]. *)
let value option ~default = match option with Some x -> x | None -> default

(** The contents. Raises [Invalid_argument] for [None]. *)
let get = function Some x -> x | None -> invalid_arg "option is None"

(** Passes any contents on to a function that may itself give [None]. *)
let bind option f = match option with Some x -> f x | None -> None

(** Removes one level of [Some]. *)
let join = function Some (inner : 'a option) -> inner | None -> None

(** Applies a function to any contents. *)
let map f = function Some x -> Some (f x) | None -> None

(** [some] applied to the contents, or else [none]. *)
let fold ~none ~some = function Some x -> some x | None -> none

(** Calls a function on any contents. *)
let iter f = function Some x -> f x | None -> ()

(** Whether this is [None]. *)
let is_none = function Some _ -> false | None -> true

(** Whether this has contents. *)
let is_some = function Some _ -> true | None -> false

(** Whether both are [None], or both have contents that pass the test. *)
let equal same (a : 'a option) (b : 'a option) =
  match (a, b) with Some x, Some y -> same x y | None, None -> true | _ -> false

(** Orders options by their contents, with [None] first. *)
let compare order (a : 'a option) (b : 'a option) =
  match (a, b) with Some x, Some y -> order x y | None, None -> 0 | None, Some _ -> -1 | Some _, None -> 1

(** [Ok] of the contents, or else [Error none]. *)
let to_result ~none = function Some x -> Ok x | None -> Error none

(** The list of the contents, which has one item or none. *)
let to_list = function Some x -> [ x ] | None -> []
