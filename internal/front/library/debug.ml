(* Looking inside a program as it runs. *)

(** Writes a line to the host's log, if it keeps one. It counts as pure, so it fits anywhere. *)
external log : string -> unit = "%log"
