(* Functions on functions. *)

(** Returns its argument. *)
let id x = x

(** [const x] is the function that always returns [x]. *)
let const x _ = x

(** [compose f g x] is [f (g x)]. *)
let compose f g x = f (g x)

(** [flip f x y] is [f y x]. *)
let flip f x y = f y x

(** The opposite of a test. *)
let negate test x = not (test x)

(** The [finally] of a [protect] raised this exception. *)
exception Finally_raised of exn

(** Runs [work] and then [finally], whether [work] returns or raises. [work] may not wait. *)
let protect ~(finally : unit -> unit) work =
  let clean_up () = try finally () with e -> raise (Finally_raised e) in
  match work () with
  | result -> clean_up (); result
  | exception e -> clean_up (); raise e
[@@summary "Fun.protect"]
