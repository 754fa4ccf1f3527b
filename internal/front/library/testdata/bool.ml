open Show

let () =
  case "logic" bools (fun () -> Bool.[ not true; false && even 1; true || even 2; equal true true; equal true false ]);
  case "compare" ints (fun () -> Bool.[ compare false true; compare true true; compare true false ]);
  case "to_int" ints (fun () -> List.map Bool.to_int [ false; true ]);
  case "to_float" reals (fun () -> List.map Bool.to_float [ false; true ]);
  case "to_string" strings (fun () -> List.map Bool.to_string [ false; true ])
