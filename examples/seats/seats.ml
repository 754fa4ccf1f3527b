(* Booking a seat. [hasty] looks for one and takes it in separate transactions, which is a race. *)
external charge : string -> unit = "charge" [@@retry 3]
external confirm : unit -> bool = "confirm" [@@signal]

let seats = Stm.shared "seats" 1
let free show = Stm.get (Stm.at seats show)
let add show n = Stm.modify (Stm.at seats show) (fun k -> k + n)
let hasty show = Stm.atomic (fun () -> free show) > 0 && (Stm.atomic (fun () -> add show (-1)); true)
let careful show = Stm.atomic (fun () -> free show > 0 && (add show (-1); true))

let book take show =
  let sale () =
    if not (take show) then raise Exit;
    Flow.on_undo (fun () -> Stm.atomic (fun () -> add show 1));
    if Flow.timeout (Time.days 3) confirm <> Some true then raise Exit;
    charge (Flow.id ())
  in
  try Flow.scope sale; true with Exit | Task_failed _ -> false

let main show = book careful show

let[@test] confirmed_on_the_second_day () =
  let run = Test.start ~id:"ann" (fun () -> main "opera") in
  Flow.sleep (Time.days 2);
  Test.send confirm () true;
  Flow.join run && Test.calls charge = 1

let[@test] a_declined_card_frees_the_seat () =
  Test.fake confirm (fun () -> true);
  Test.fake charge (fun _ -> failwith "declined");
  (not (main "opera")) && Test.calls charge = 4 && Stm.atomic (fun () -> free "opera") = 1

let two_buyers take =
  Test.fake confirm (fun () -> Test.choose [ true; false ]);
  Test.always (fun () -> free "opera" >= 0);
  let runs = List.map (fun id -> Test.start ~id (fun () -> book take "opera")) [ "ann"; "bob" ] in
  let sold = List.length (List.filter Flow.join runs) in
  sold + Stm.atomic (fun () -> free "opera") = 1

let[@verify] careful_never_oversells () = two_buyers careful
let[@verify] hasty_never_oversells () = two_buyers hasty
