open Show
open Int

let () =
  case "constants" ints (fun () -> [ zero; one; minus_one; max_int + min_int ]);
  case "of one int" ints (fun () -> List.map (fun f -> f (-7)) [ neg; succ; pred; abs; lognot ]);
  case "of two" ints (fun () -> List.map (fun f -> f (-7) 2) [ add; sub; mul; div; rem; min; max; compare ]);
  case "bits" ints (fun () ->
      List.map (fun f -> f 13 2) [ logand; logor; logxor; shift_left; shift_right; shift_right_logical ]);
  case "div by zero" int (fun () -> div 1 0);
  case "equal" bools (fun () -> [ equal 1 1; equal 1 2 ]);
  case "conversions" string (fun () -> to_string (of_float (to_float 3 *. 1.5)))
