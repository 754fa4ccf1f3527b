(* Stand-ins, runs and choices, for [let[@test]] and [let[@verify]] cases. *)

(** Gives an external, by name, a stand-in for the rest of the case. If that raises, the attempt has failed. *)
external fake : 'f -> 'f -> unit = "%test_fake"

(** A stand-in for [Http.request]. It is given the method, the URL, the headers and the body. *)
let fake_http respond = fake Http.send (fun (o : Http.outgoing) -> respond o.verb o.url o.fields o.content)

(** How often an external has been called so far, counting each attempt. It may be used in a transaction. *)
external calls : 'f -> int = "%test_calls"

external start_run : string -> (unit -> 'a) -> 'a Flow.fiber = "%test_start" [@@private]
external send_to : string option -> ('k -> 'a) -> 'k -> 'a -> unit = "%test_send" [@@private]
external choose_below : int -> int = "%test_choose" [@@private]
external watch : (unit -> bool) -> unit = "%test_always" [@@private]

(** Starts a run of its own. If it fails or is cancelled, nothing else is, and joining it raises [Was_cancelled]. *)
let start ~id body = start_run id body

(** Sends a signal, given by name, with its key and its value. By default it goes to the last run started. *)
let send ?run signal key value = send_to run signal key value

(** One of the items: [tarry verify] tries each, and [tarry test] takes the first. *)
let choose items = match items with [] -> invalid_arg "Test.choose" | _ -> List.nth items (choose_below (List.length items))

(* The verdict leaves its transaction as an exception, so that checking an invariant can change nothing. *)
module Invariant = struct
  exception Verdict of bool

  let check holds () =
    try Stm.atomic (fun () -> raise (Verdict (Stm.or_else holds (fun () -> false)))) with Verdict held -> held
end
[@@private]

(** An invariant over variables, checked now and after every commit for the rest of the case. *)
let always holds = watch (Invariant.check holds)
