open Show

let stock = Stm.shared "stock" 5
let mark text () = print_string text
let nap () = Flow.sleep (Time.seconds 1)

let () =
  case "variables" ints (fun () ->
      let v = Stm.make 1 and pens = Stm.at stock "pens" in
      Stm.atomic (fun () -> Stm.set v 2; Stm.modify pens pred);
      Stm.atomic (fun () -> [ Stm.get v; Stm.get pens; Stm.get (Stm.at stock "ink") ]));
  case "or_else" int (fun () ->
      Stm.atomic (fun () -> Stm.or_else (fun () -> Stm.or_else Stm.retry (fun () -> Stm.check false; 1)) (fun () -> 2)));
  case "fork and join" int (fun () -> Flow.scope (fun () -> let f = Flow.fork (fun () -> seen 2) in seen 1 + Flow.join f));
  case "cancel" unit (fun () ->
      let f = Flow.fork nap in
      Flow.cancel f;
      Stm.atomic (fun () -> Flow.await f));
  case "defer follows the undoing" unit (fun () ->
      Flow.scope (fun () -> Flow.on_undo (mark "a"); Flow.defer (mark "z"); Flow.on_undo (mark "b"); raise Exit));
  case "commit" unit (fun () ->
      Flow.scope (fun () -> Flow.on_undo (mark "a"); Flow.commit ignore; Flow.on_undo (mark "b"); raise Exit));
  case "protect" int (fun () -> Flow.protect ~finally:(mark "z") (fun () -> seen 1));
  case "both" (pair int bool) (fun () -> Flow.both (fun () -> nap (); seen 1) (fun () -> even 2));
  case "race" int (fun () -> Flow.race (fun () -> nap (); 1) (fun () -> 2));
  case "timeout" (option int) (fun () -> Flow.timeout (Time.seconds 2) (fun () -> Stm.atomic Stm.retry));
  case "map" ints (fun () -> Flow.map seen [ 1; 2; 3 ]);
  case "map with no room" ints (fun () -> Flow.map ~limit:0 seen []);
  case "with_permit" int (fun () -> Flow.with_permit ~name:"api" ~key:"" ~limit:1 (fun () -> 1));
  case "with no permits" int (fun () -> Flow.with_permit ~name:"api" ~key:"" ~limit:0 (fun () -> 1));
  case "now" int (fun () -> Time.to_unix_micros (Flow.now ()));
  case "sleep_until" unit (fun () -> Flow.sleep_until (Time.of_unix_micros 7));
  case "random" int (fun () -> Flow.random 6);
  case "random below nothing" int (fun () -> Flow.random 0);
  case "id" string Flow.id;
  case "status" unit (fun () -> Flow.status (1, [ "packed" ]); Flow.status "shipped");
  Flow.defer (mark "closed\n");
  Flow.restart ()
