(* Fibers, time and compensation. *)

(** A body that runs beside the code that forked it. Fibers compare by identity. *)
type 'a fiber [@@builtin "fiber"]

(** Runs the body, and ends once every fiber forked inside it has. If any of them raises, the rest are cancelled, the
    undo entries run, and the scope raises. *)
external scope : (unit -> 'a) -> 'a = "%scope"

(** Starts a fiber in the innermost scope. It first moves when the fibers before it have blocked. *)
external fork : (unit -> 'a) -> 'a fiber = "%fork"

(** In a transaction: retries until the fiber has ended, and gives its result. Raises [Was_cancelled] if it has none. *)
external await : 'a fiber -> 'a = "%await"

(** Waits for a fiber's result. Raises [Was_cancelled] if it was cancelled or failed. *)
let join fiber = Stm.atomic (fun () -> await fiber)

(** Stops a fiber at its next wait or transaction, and undoes its work, even if it has finished. *)
external cancel : 'a fiber -> unit = "%cancel"

(** Registers an entry that runs, last first, if an enclosing scope fails or is cancelled. *)
external on_undo : (unit -> unit) -> unit = "%on_undo"

(** Registers an entry that runs when the innermost scope or fiber closes, however it ends, after any undoing. *)
external defer : (unit -> unit) -> unit = "%defer"

(** The point of no return. The body is a scope that cannot be cancelled from outside, and its success drops the undo
    entries that the enclosing scope has gathered so far. *)
external commit : (unit -> 'a) -> 'a = "%commit"

(** Runs the body in a scope, and then [finally], once: on success, failure or cancellation. *)
let protect ~finally body = scope (fun () -> defer finally; body ())

let join_both f g =
  let a = fork f in
  let b = fork g in
  let x = join a in
  (x, join b)
[@@private] [@@summary "joins each"]

(** Runs two bodies at once. If either fails, the other is cancelled and undone. *)
let both f g = scope (fun () -> join_both f g)

let join_first f g =
  let a = fork f in
  let b = fork g in
  let loser, result = Stm.atomic (fun () -> Stm.or_else (fun () -> (b, await a)) (fun () -> (a, await b))) in
  cancel loser;
  result
[@@private] [@@summary "joins one"]

(** The result of the body that ends first. It returns once the other has stopped and been undone. *)
let race f g = scope (fun () -> join_first f g)

(** Applies a function to each item in a fiber of its own, [limit] at a time (64 by default). The results keep their
    order, and a failure cancels the rest. *)
let map ?(limit = 64) f items =
  if limit < 1 then invalid_arg "Flow.map";
  scope (fun () ->
      let busy = Stm.make 0 in
      let start item =
        Stm.atomic (fun () -> Stm.check (Stm.get busy < limit); Stm.modify busy succ);
        fork (fun () ->
            let result = f item in
            Stm.atomic (fun () -> Stm.modify busy pred);
            result)
      in
      List.map join (List.map start items))

external sleep_micros : int -> unit = "%sleep" [@@private]
external sleep_until_micros : int -> unit = "%sleep_until" [@@private]
external now_micros : unit -> int = "%now" [@@private]
external random_below : int -> int = "%random" [@@private]
external restart_with : 'a -> unit = "%restart" [@@private]

(** Waits for so long. A durable run keeps the time to wake, so the wait outlasts its process. *)
let sleep span = sleep_micros (Time.to_micros span)

(** Waits until an instant, and returns at once if that is past. *)
let sleep_until instant = sleep_until_micros (Time.to_unix_micros instant)

(** The body's result, or [None] if it takes longer than the span. Then it has been cancelled and undone. *)
let timeout span body = race (fun () -> Some (body ())) (fun () -> sleep span; None)

(** The time. It is recorded, so a resumed run sees the same value. *)
let now () = Time.of_unix_micros (now_micros ())

(** A random number from zero up to, and not including, the bound. It is recorded, as [now] is. *)
let random bound = if bound < 1 then invalid_arg "Flow.random" else random_below bound

(** The key that this run was started under. *)
external id : unit -> string = "%id"

(** Publishes any plain data as the run's progress, for whoever looks at it. *)
external status : 'a -> unit = "%status"

(** Begins the entry again with this argument, which must have its type. Whatever is under way is cancelled first. The
    id and unread signals stay, and the journal starts afresh. *)
let restart argument = restart_with argument; raise Was_cancelled

(* Those who wait for a permit hold numbered tickets, in a ring that passes through ticket 0. Each waits on a variable of
   its own, so a release wakes one run. Tickets are used again, so the variables are no more than the longest queue. *)
module Permits = struct
  type gate = { held : int; tickets : int; spare : int }
  type link = { before : int; after : int }
  type claim = Absent | Queued of int | Holding

  let gates = Stm.shared "Flow.permits" { held = 0; tickets = 0; spare = 0 }
  let links = Stm.shared "Flow.permit_queue" { before = 0; after = 0 }
  let grants = Stm.shared "Flow.permit_grants" false
  let link key ticket = Stm.at links (string_of_int ticket ^ " " ^ key)
  let grant key ticket = Stm.at grants (string_of_int ticket ^ " " ^ key)

  let connect key before after =
    Stm.modify (link key before) (fun l -> { l with after });
    Stm.modify (link key after) (fun l -> { l with before })

  let unlink key ticket =
    let l = Stm.get (link key ticket) in
    connect key l.before l.after

  let ask key limit =
    let gate = Stm.at gates key in
    let g = Stm.get gate in
    let last = (Stm.get (link key 0)).before in
    if g.held < limit && last = 0 then (Stm.set gate { g with held = g.held + 1 }; Holding)
    else
      let ticket = if g.spare = 0 then g.tickets + 1 else g.spare in
      Stm.set gate { g with tickets = max g.tickets ticket; spare = (Stm.get (link key ticket)).after };
      connect key last ticket;
      connect key ticket 0;
      Queued ticket

  let hand_in key ticket =
    let gate = Stm.at gates key in
    let g = Stm.get gate in
    Stm.set (grant key ticket) false;
    Stm.set (link key ticket) { before = 0; after = g.spare };
    Stm.set gate { g with spare = ticket }

  let release key limit =
    let gate = Stm.at gates key in
    let g = Stm.get gate in
    let first = (Stm.get (link key 0)).after in
    if first = 0 || g.held > limit then Stm.set gate { g with held = g.held - 1 }
    else (unlink key first; Stm.set (grant key first) true)

  let leave key limit = function
    | Absent -> ()
    | Holding -> release key limit
    | Queued ticket ->
        if Stm.get (grant key ticket) then release key limit else unlink key ticket;
        hand_in key ticket

  let acquire key limit claim =
    match Stm.atomic (fun () -> Stm.set claim (ask key limit); Stm.get claim) with
    | Queued ticket ->
        Stm.atomic (fun () -> Stm.check (Stm.get (grant key ticket)); hand_in key ticket; Stm.set claim Holding)
    | Absent | Holding -> ()
end
[@@private]

(** Runs the body in a scope, holding one of [limit] permits. They are shared by every run that gives the same name and
    key, and granted in order of asking. *)
let with_permit ~name ~key ~limit body =
  if limit < 1 then invalid_arg "Flow.with_permit";
  let key = string_of_int (String.length name) ^ ":" ^ name ^ "/" ^ key in
  let claim = Stm.make Permits.Absent in
  protect
    ~finally:(fun () -> Stm.atomic (fun () -> Permits.leave key limit (Stm.get claim)))
    (fun () -> Permits.acquire key limit claim; body ())
