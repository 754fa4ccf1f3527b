(* What Tarry adds to OCaml's library, and where it differs. *)

open Show
module Numbers = Set.Make (Int)

module Backwards = Map.Make (struct
  type t = string

  let compare a b = compare b a
end)

let () =
  case "64 bits" ints (fun () -> [ max_int; min_int; -1 lsr 1; 1 lsl 64; min_int mod -1 ]);
  case "wrapping" ints (fun () -> Int.[ wrapping_add max_int 1; wrapping_sub min_int 1; wrapping_mul max_int 2 ]);
  case "spans" ints (fun () -> Time.(List.map to_millis [ micros (-1999); millis 1; seconds 1; minutes 1; hours 1; days 1 ]));
  case "to_micros" int (fun () -> Time.to_micros (Time.millis 2));
  case "spans are ordered" bools (fun () -> Time.[ hours 24 = days 1; seconds 59 < minutes 1 ]);
  case "sleep" unit (fun () -> Flow.sleep (Time.seconds 2));
  case "log" unit (fun () -> Debug.log "here");
  case "Char.compare is compare" int (fun () -> Char.compare 'a' 'z');
  case "List.singleton" ints (fun () -> List.singleton 1);
  case "sort_uniq keeps the first" (list (pair int char)) (fun () ->
      List.sort_uniq (fun (a, _) (b, _) -> compare a b) [ (1, 'a'); (1, 'b'); (0, 'c'); (1, 'd') ]);
  case "sets are equal by contents" bool (fun () -> Numbers.(of_list [ 1; 2; 3 ] = (empty |> add 3 |> add 2 |> add 1)));
  case "a decoded map is put in its own order" (list (pair string int)) (fun () ->
      Backwards.bindings (Result.get_ok (Json.decode (Object [ ("a", Int 1); ("c", Int 3); ("b", Int 2) ]))));
  case "exceptions" strings (fun () ->
      List.map Printexc.to_string [ Task_failed ("charge", "declined"); Task_unknown "charge"; Was_cancelled ])
