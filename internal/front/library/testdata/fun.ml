open Show
open Fun

let () =
  case "combinators" ints (fun () -> [ id 1; const 2 "ignored"; compose succ String.length "ab"; flip ( - ) 1 5 ]);
  case "negate" bool (fun () -> negate even 3);
  case "protect" int (fun () -> protect ~finally:(fun () -> note 2) (fun () -> seen 1));
  case "protect, when the work raises" int (fun () -> protect ~finally:(fun () -> note 2) (fun () -> raise Not_found));
  case "protect, when finally raises" int (fun () -> protect ~finally:(fun () -> failwith "late") (fun () -> raise Exit))
