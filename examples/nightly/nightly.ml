(* A job for every night, for ever. Each night's work is a child run, with a journal and an outcome of its own, and the
   schedule restarts after each, so its own journal never grows. Nights that were missed are made up, in order.

     tarry run examples/nightly/nightly.ml '{"zone": "Europe/Berlin", "hour": 3, "shops": ["north", "south"]}' \
         --id nightly --task 'export=echo 12' --task 'alert=cat >> alerts.log'
     tarry signal nightly command '"Run_now"'
     tarry runs --parent nightly *)

type schedule = {
  zone : string;
  hour : int;
  shops : string list;
  next : Time.date option; (* the night that is due; by default the coming one *)
}

type command = Run_now | Stop

external export : string -> Time.date -> int = "export" [@@retry 5] [@@timeout "10m"]
external alert : string -> unit = "alert" [@@retry 9]
external command : unit -> command = "command" [@@signal]

(* One night's work: the rows that each shop exported. *)
let night shops (day : Time.date) = Flow.map ~limit:4 (fun shop -> export shop day) shops

external run_night : string list -> Time.date -> int list = "night" [@@run]

let moment s day = Time.at ~zone:s.zone day ~hour:s.hour ~minute:0

let coming s =
  let now = Flow.now () in
  let today = Time.date ~zone:s.zone now in
  if moment s today > now then today else Time.add_days today 1

let main s =
  let day = match s.next with Some day -> day | None -> coming s in
  Flow.status day;
  match Flow.race command (fun () -> Flow.sleep_until (moment s day); Run_now) with
  | Stop -> day
  | Run_now ->
      (* A night that fails must not end the schedule. *)
      (try ignore (run_night s.shops day) with Task_failed (_, why) -> alert why);
      Flow.restart { s with next = Some (Time.add_days day 1) }
