(* Waiting. *)

external sleep_micros : int -> unit = "%sleep" [@@private]

(** Waits for so long. A durable run keeps the time to wake, so the wait outlasts its process. *)
let sleep span = sleep_micros (Time.to_micros span)
