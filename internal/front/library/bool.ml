(* Booleans. *)

type t = bool

(** True for false, and false for true. *)
external not : bool -> bool = "%not"

(** Whether both hold. The second is evaluated only if the first holds. *)
external ( && ) : bool -> bool -> bool = "%and"

(** Whether either holds. The second is evaluated only if the first does not. *)
external ( || ) : bool -> bool -> bool = "%or"

(** Whether two booleans are the same. *)
external equal : bool -> bool -> bool = "%eq"

(** Orders false before true. *)
external compare : bool -> bool -> int = "%cmp"

(** 0 for false and 1 for true. *)
let to_int b = if b then 1 else 0

(** 0. for false and 1. for true. *)
let to_float b = if b then 1. else 0.

(** "true" or "false". *)
let to_string = string_of_bool
