exception Timeout of { after : int; task : string }
exception Wrapped of exn
exception Pair of int * string
let describe = function Timeout { after; task } -> Printf.sprintf "%s/%d" task after | Wrapped e -> "w:" ^ Printexc.to_string e | e -> Printexc.to_string e
let attempt f = match f () with v -> Ok v | exception (Failure m | Invalid_argument m) -> Error m | exception e -> Error (describe e)
let () = List.iter (fun f -> match attempt f with Ok n -> print_int n | Error m -> print_endline m)
  [ (fun () -> raise (Timeout { after = 3; task = "t" })); (fun () -> raise (Wrapped Not_found)); (fun () -> List.nth [ 1 ] 3); (fun () -> int_of_string "x"); (fun () -> 1 / 0);
    (fun () -> [| 1 |].(2)); (fun () -> Option.get None); (fun () -> raise Exit); (fun () -> Char.code (Char.chr 300)); (fun () -> String.length (String.sub "a" 2 1));
    (fun () -> Fun.protect ~finally:(fun () -> ()) (fun () -> raise_notrace Not_found)); (fun () -> List.length (List.combine [1] [])); (fun () -> 7) ]
