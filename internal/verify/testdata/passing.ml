(* Every case here passes. *)
external draft : string -> string = "draft" [@@retry 2] [@@backoff "1s"]
external discard : string -> unit = "discard"
external slow : unit -> int = "slow" [@@timeout "30s"]
external pay : int -> unit = "pay" [@@at_most_once] [@@timeout "5s"]
external approve : unit -> bool = "approve" [@@signal]
external vote : string -> int = "vote" [@@signal]
external rate : string -> int = "rate" [@@pure]
external double_child : int -> int = "double" [@@run]

let stock = Stm.shared "stock" 3
let seconds () = (Time.to_unix_micros (Flow.now ()) - 946_684_800_000_000) / 1_000_000
let read v = Stm.atomic (fun () -> Stm.get v)
let add v n = Stm.atomic (fun () -> Stm.modify v (fun k -> k + n))

let article topic =
  let text = draft topic in
  Flow.on_undo (fun () -> discard text);
  match Flow.timeout (Time.days 3) approve with Some true -> text | Some false -> "spiked" | None -> "stale"

let double n = if n < 0 then failwith "negative" else n * 2
let countdown (n, total) = if n = 0 then total else (Flow.sleep (Time.days 1); Flow.restart (n - 1, total + n))
let drafts () = Test.fake draft (fun topic -> "on " ^ topic)

let[@test] a_case_may_assert () = assert (1 + 1 = 2)
let[@test] the_clock_starts_in_2000 () = seconds () = 0

let[@test] timers_fire_in_order () =
  Flow.race (fun () -> Flow.sleep (Time.days 2); 2) (fun () -> Flow.sleep (Time.hours 1); 1) = 1 && seconds () = 3600

let[@test] a_signal_on_the_second_day () =
  drafts ();
  let run = Test.start ~id:"a" (fun () -> article "owls") in
  Flow.sleep (Time.days 2);
  Test.send approve () true;
  Flow.join run = "on owls" && seconds () = 2 * 86400

let[@test] no_signal_in_three_days () = drafts (); article "owls" = "stale" && seconds () = 3 * 86400
let[@test] a_signal_is_kept_until_asked_for () = drafts (); Test.send approve () false; article "owls" = "spiked"
let[@test] a_signal_may_be_faked () = drafts (); Test.fake approve (fun () -> true); article "x" = "on x"

let[@test] signals_go_by_run_and_key () =
  let a = Test.start ~id:"a" (fun () -> (Flow.id (), vote "ann", vote "bob")) in
  let b = Test.start ~id:"b" (fun () -> vote "ann") in
  Test.send ~run:"a" vote "bob" 2;
  Test.send vote "ann" 7;
  Test.send ~run:"a" vote "ann" 1;
  Flow.join a = ("a", 1, 2) && Flow.join b = 7

let[@test] attempts_back_off () =
  Test.fake draft (fun _ -> if Test.calls draft < 3 then failwith "busy" else "late");
  draft "x" = "late" && seconds () = 1 + 2

let[@test] the_last_failure_is_raised () =
  Test.fake draft (fun _ -> failwith "down");
  (try draft "x" with Task_failed (task, why) -> task ^ " " ^ why) = "draft down" && Test.calls draft = 3

let[@test] a_later_fake_replaces_an_earlier () = drafts (); Test.fake draft String.uppercase_ascii; draft "x" = "X"

let[@test] an_attempt_times_out () =
  Test.fake slow (fun () -> Flow.sleep (Time.hours 1); 1);
  (try slow () with Task_failed (_, "timed out after 30s") -> 0) = 0 && seconds () = 30

let[@test] at_most_once_is_unknown () =
  Test.fake pay (fun _ -> Flow.sleep (Time.hours 1));
  (try pay 1; false with Task_unknown "pay" -> true) && Test.calls pay = 1

let[@test] a_cancelled_fake_stops () =
  let done_ = Stm.make 0 in
  Test.fake discard (fun _ -> Flow.sleep (Time.hours 1); add done_ 1);
  let ended = Flow.timeout (Time.minutes 1) (fun () -> discard "x") in
  Flow.sleep (Time.days 1);
  ended = None && read done_ = 0

let[@test] cancelling_a_run_undoes_it () =
  drafts ();
  let log = Stm.make [] in
  Test.fake discard (fun text -> Stm.atomic (fun () -> Stm.modify log (List.cons text)));
  let run = Test.start ~id:"a" (fun () -> article "owls") in
  Flow.sleep (Time.hours 1);
  Flow.cancel run;
  (try Flow.join run with Was_cancelled -> "gone") = "gone" && read log = [ "on owls" ]

let[@test] a_failed_run_takes_nothing_with_it () =
  let run = Test.start ~id:"a" (fun () -> if true then failwith "no") in
  try Flow.join run; false with Was_cancelled -> true

let[@test] a_run_may_be_left_waiting () = ignore (Test.start ~id:"a" approve); true

let[@test] runs_share_variables () =
  let v = Stm.at stock "tea" in
  let buyer = Test.start ~id:"a" (fun () -> Stm.atomic (fun () -> Stm.check (Stm.get v >= 5); Stm.set v 0)) in
  Flow.sleep (Time.hours 1);
  add v 2;
  Flow.join buyer;
  read v = 0

let[@test] shared_variables_start_afresh () = read (Stm.at stock "tea") = 3

let[@test] a_pure_function_is_faked () =
  let base = List.length [ seconds () ] in
  Test.fake rate (fun country -> if country = "" then failwith "none" else base + String.length country);
  Stm.atomic (fun () -> rate "DE") = 3 && (try rate "" with Task_failed ("rate", "none") -> 0) = 0 && Test.calls rate = 2

let[@test] a_child_runs_its_entry () =
  double_child 4 = 8 && (try double_child (-1) with Task_failed ("double", _) -> 0) = 0

let[@test] a_child_may_be_faked () = Test.fake double_child succ; double_child 4 = 5

let[@test] a_run_restarts () =
  Flow.join (Test.start ~id:"a" (fun () -> countdown (4, 0))) = 10 && seconds () = 4 * 86400

let[@test] the_first_choice_is_taken () = Test.choose [ "a"; "b" ] = "a" && Flow.random 9 = 0

let[@test] an_invariant_changes_nothing () =
  let v = Stm.make 0 in
  Test.always (fun () -> Stm.set v 9; true);
  add v 1;
  read v = 1

let[@test] fakes_may_hold_functions () =
  let choices = [ (fun s -> s ^ "!"); String.trim ] in
  Test.fake draft (List.nth choices (seconds ()));
  draft "x" = "x!"

let[@test] http_is_faked () =
  let tries = Stm.make 0 in
  Test.fake_http (fun verb url _ body ->
      add tries 1;
      if url = "https://down.example" then failwith "refused";
      { Http.status = 200; headers = []; body = verb ^ body });
  (Http.request ~body:"!" "post" "https://up.example").body = "POST!"
  && (try ignore (Http.request ~retry:2 "GET" "https://down.example"); false with Task_failed _ -> true)
  && read tries = 4

(* With any task free to fail, what is left standing. *)
external step : string -> unit = "step"
external undo : string -> unit = "undo"

let standing program =
  let effects = Stm.make [] in
  let edit f = Stm.atomic (fun () -> Stm.modify effects f) in
  Test.fake step (fun name -> edit (fun l -> List.sort_uniq compare (name :: l)));
  Test.fake undo (fun name -> edit (List.filter (( <> ) name)));
  let act name () = step name; Flow.on_undo (fun () -> undo name) in
  let kept = try Flow.scope (fun () -> program act) with Task_failed _ -> false in
  (kept, String.concat "" (read effects))

let[@verify] in_turn () =
  List.mem (standing (fun act -> act "a" (); act "b" (); act "c" (); true)) [ (true, "abc"); (false, "") ]

let[@verify] both () =
  List.mem (standing (fun act -> ignore (Flow.both (act "a") (act "b")); true)) [ (true, "ab"); (false, "") ]

let[@verify] race () =
  List.mem (standing (fun act -> Flow.race (act "a") (act "b"); true)) [ (true, "a"); (true, "b"); (false, "") ]

let[@verify] timeout () =
  let program act = Flow.timeout (Time.hours 1) (fun () -> act "a" (); act "b" ()) <> None in
  List.mem (standing program) [ (true, "ab"); (false, "") ]

let[@verify] nested () =
  let program act = Flow.race (fun () -> ignore (Flow.both (act "a") (act "b"))) (act "c"); act "d" (); true in
  List.mem (standing program) [ (true, "abd"); (true, "cd"); (false, "") ]

let[@verify] a_permit_excludes () =
  let inside = Stm.make 0 in
  Test.always (fun () -> Stm.get inside <= 1);
  let work () = Flow.with_permit ~name:"p" ~key:"" ~limit:1 (fun () -> add inside 1; add inside (-1)) in
  List.iter Flow.join (List.map (fun id -> Test.start ~id work) [ "a"; "b"; "c" ])

let[@verify] an_early_signal_beats_the_deadline () =
  let run = Test.start ~id:"a" (fun () -> Flow.timeout (Time.days 3) approve) in
  Flow.sleep (Time.days 1);
  Test.send approve () true;
  Flow.join run = Some true
