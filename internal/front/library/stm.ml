(* Transactions, and the variables that they read and write. *)

(** A variable. It is private to a run if [make] made it, and shared if [at] named it. Variables compare by identity. *)
type 'a var [@@builtin "var"]

(** Shared variables of one name, one for each key. *)
type 'a table [@@builtin "table"]

(** Runs the body as one indivisible step. If it raises, none of its writes takes effect. *)
external atomic : (unit -> 'a) -> 'a = "%atomic"

(** A new variable, private to this run. Also allowed outside [atomic]. *)
external make : 'a -> 'a var = "%var_make"

(** What a variable holds. *)
external get : 'a var -> 'a = "%var_get"

(** Writes a variable. It holds at most 1 MiB. *)
external set : 'a var -> 'a -> unit = "%var_set"

(** Applies a function to what a variable holds. *)
let modify v f = set v (f (get v))

(** Drops the transaction's writes, waits until something that it read has changed, and runs it again. *)
external retry : unit -> 'a = "%retry"

(** Retries unless the condition holds. *)
let check holds = if not holds then retry ()

(** Runs the first body. Only if that retries are its writes dropped, and the second run. *)
external or_else : (unit -> 'a) -> (unit -> 'a) -> 'a = "%or_else"

(** Variables kept in the database for every run: a literal name, and a default of plain data. Top level only. *)
external shared : string -> 'a -> 'a table = "%shared"

(** The shared variable of a key, which has at most 1,024 bytes. *)
external at : 'a table -> string -> 'a var = "%var_at"
