open Show
open Float

let edges = [ (1., 2.); (2., 1.); (0., -0.); (-0., 0.); (nan, 1.); (1., nan); (nan, nan) ]
let on_edges name show f = case name (list show) (fun () -> List.map (fun (x, y) -> f x y) edges)
let kinds = [ 2.; -2.5; -0.; neg_infinity; nan ]

let () =
  case "constants" reals (fun () -> [ zero; one; minus_one; pi; infinity; quiet_nan; max_float; min_float; epsilon ]);
  case "of two floats" reals (fun () -> List.map (fun f -> f 7.5 (-2.)) [ add; sub; mul; div; rem; pow; atan2; hypot; copy_sign ]);
  case "powers" reals (fun () -> List.map (fun f -> f 8.) [ neg; abs; sqrt; cbrt; exp; exp2; expm1; log; log2; log10; log1p ]);
  case "angles" reals (fun () -> List.map (fun f -> f 0.25) [ cos; sin; tan; acos; asin; atan ]);
  case "others" reals (fun () -> List.map (fun f -> f 0.25) [ cosh; sinh; tanh; acosh; asinh; atanh; erf; erfc ]);
  case "fma" reals (fun () -> [ fma 0.1 10. (-1.); (0.1 *. 10.) -. 1. ]);
  case "rounding" (list reals) (fun () -> List.map (fun f -> List.map f [ 2.5; -2.5; -0.4; 0.49999999999999994 ]) [ trunc; round; ceil; floor ]);
  case "neighbours" reals (fun () -> [ succ 1. -. 1.; pred 1. -. 1.; succ 0.; succ max_float; next_after 0. (-0.) ]);
  case "parts" reals (fun () -> [ fst (frexp 12.); ldexp 0.75 4; fst (modf 1.25) ]);
  case "classify_float" bool (fun () -> classify_float 0. = FP_zero);
  case "tests" (list bools) (fun () -> List.map (fun f -> List.map f kinds) [ is_finite; is_infinite; is_nan; is_integer; sign_bit ]);
  case "conversions" string (fun () -> to_string (of_int (to_int (of_string "2.5"))));
  case "of_string_opt" (option real) (fun () -> of_string_opt "two");
  on_edges "compare" int compare;
  on_edges "equal" bool equal;
  on_edges "min" real min;
  on_edges "max" real max;
  on_edges "min_max" (pair real real) min_max;
  on_edges "min_num" real min_num;
  on_edges "max_num" real max_num;
  on_edges "min_max_num" (pair real real) min_max_num
