open Show

let () =
  case "raise" unit (fun () -> raise Exit);
  case "raise_notrace" unit (fun () -> raise_notrace End_of_file);
  case "invalid_arg" unit (fun () -> invalid_arg "no");
  case "failwith" unit (fun () -> failwith "no");
  case "relations" bools (fun () -> [ 1 = 1; 1 <> 1; "a" < "b"; [ 2 ] > [ 1; 3 ]; (1, 'b') <= (1, 'a'); None >= Some 0 ]);
  case "relations on nan" bools (fun () -> [ nan = nan; nan <> nan; nan < 1.; nan >= 1.; [ nan ] = [ nan ] ]);
  case "compare" ints (fun () -> [ compare 1 5; compare "b" "ab"; compare nan nan; compare nan neg_infinity; compare 0. (-0.) ]);
  case "arrays compare" ints (fun () -> [ compare [| 9 |] [| 1; 1 |]; compare [| 1; 3 |] [| 1; 2 |]; compare [||] [||] ]);
  case "arrays equal" bools (fun () -> [ [| "a" |] = [| "a" |]; [| 1 |] = [| 1; 2 |]; [| 1; 2 |] = [| 1; 3 |] ]);
  case "min and max" strings (fun () -> [ min "a" "b"; max "a" "b" ]);
  case "min and max of nan" reals (fun () -> [ min nan 1.; min 1. nan; max nan 1.; max 1. nan ]);
  case "logic" bools (fun () -> [ not true; false && even 1; true || even 2; List.fold_left ( && ) true [ true; false ] ]);
  case "application" int (fun () -> (succ @@ pred @@ 3) |> abs |> ( ~- ) |> ( ~+ ));
  case "ignore" unit (fun () -> ignore (seen 1));
  case "arithmetic" ints (fun () -> [ 2 + 3; 2 - 3; 2 * -3; 7 / 2; -7 / 2; 7 mod -2; -7 mod 2; abs (-4) ]);
  case "division by zero" int (fun () -> 1 / 0);
  case "remainder by zero" int (fun () -> 1 mod 0);
  case "extremes" int (fun () -> max_int + min_int);
  case "bits" ints (fun () -> [ 12 land 10; 12 lor 10; 12 lxor 10; lnot 5; 3 lsl 4; 48 lsr 3; -48 asr 3 ]);
  case "float arithmetic" reals (fun () -> [ 1. +. 2.; 1. -. 2.; 2. *. 3.; 1. /. 3.; ~-.2.; ~+.2.; 2. ** 0.5; sqrt 2.; abs_float (-1.) ]);
  case "to float" reals (fun () -> [ float 3; float_of_int (-3) ]);
  case "to int" ints (fun () -> [ int_of_float 2.9; int_of_float (-2.9); truncate 1e15; truncate (log10 1000.) ]);
  case "rounding" reals (fun () -> [ ceil 1.2; ceil (-0.2); floor 1.8; floor (-1.2) ]);
  case "powers" reals (fun () -> [ exp 1.; expm1 1e-10; log 10.; log 0.; log (-1.); log1p 1e-10; 1.05 ** 30.; -8. ** 3. ]);
  case "angles" reals (fun () -> [ cos 1.; sin 1.; tan 1.; acos 0.3; asin 0.3; atan 3.; atan2 (-1.) (-2.); hypot 5. 12. ]);
  case "hyperbolic" reals (fun () -> [ cosh 1.; sinh 1.; tanh 1.; acosh 2.; asinh 2.; atanh 0.5 ]);
  case "parts" reals (fun () -> [ copysign 2. (-0.); mod_float (-7.5) 2.; mod_float 1. 0.; ldexp 3. 4; ldexp 1. 100_000 ]);
  case "constants" reals (fun () -> [ infinity; neg_infinity; nan; max_float; min_float; epsilon_float ]);
  case "frexp" (list (pair real int)) (fun () -> List.map frexp [ 0.; 8.; -0.3; 5e-324; infinity ]);
  case "modf" (list (pair real real)) (fun () -> List.map modf [ 2.25; -2.25; -3.; neg_infinity; nan ]);
  case "classify_float" bool (fun () ->
      List.map classify_float [ 1.; 1e-310; -0.; neg_infinity; nan ] = [ FP_normal; FP_subnormal; FP_zero; FP_infinite; FP_nan ]);
  case "^" string (fun () -> "a" ^ "" ^ "bc");
  case "int_of_char" int (fun () -> int_of_char '\255');
  case "char_of_int" (list char) (fun () -> [ char_of_int 0; char_of_int 255 ]);
  case "char_of_int 256" char (fun () -> char_of_int 256);
  case "string_of_bool" strings (fun () -> [ string_of_bool true; string_of_bool false ]);
  case "bool_of_string_opt" (list (option bool)) (fun () -> List.map bool_of_string_opt [ "true"; "false"; "True" ]);
  case "bool_of_string" bools (fun () -> List.map bool_of_string [ "true"; "" ]);
  case "string_of_int" strings (fun () -> List.map string_of_int [ 0; -12 ]);
  case "int_of_string_opt" (list (option int)) (fun () -> List.map int_of_string_opt [ "-1_0"; "0x1f"; "0b11"; ""; " 1"; "1." ]);
  case "int_of_string" ints (fun () -> List.map int_of_string [ "1"; "x" ]);
  case "string_of_float" strings (fun () ->
      List.map string_of_float [ 0.; -0.; 100.; 0.1 +. 0.2; 1e11; 1e12; 1.5e-5; 123456789012.5; neg_infinity; nan ]);
  case "float_of_string_opt" (list (option real)) (fun () -> List.map float_of_string_opt [ "1_0.5"; "0x1p3"; "-inf"; ""; "1,5" ]);
  case "float_of_string" reals (fun () -> List.map float_of_string [ "1"; "x" ]);
  case "pairs" (pair int string) (fun () -> (fst (1, 2.), snd (1, "b")));
  case "@" ints (fun () -> [ 1; 2 ] @ [] @ [ 3 ]);
  case "printing" unit (fun () ->
      print_char 'c'; print_string "s"; print_int 1; print_float 2.; print_newline (); print_endline "line");
  case "printing errors" unit (fun () ->
      prerr_char 'c'; prerr_string "s"; prerr_int 1; prerr_float 2.; prerr_newline (); prerr_endline "line");
  case "for" unit (fun () ->
      for i = 1 to 3 do note i done;
      for i = 3 downto 2 do note i done;
      for i = 1 to 0 do note i done;
      for i = 0 downto 1 do note i done);
  case "for at the extremes" unit (fun () ->
      for i = max_int - 1 to max_int do note (max_int - i) done;
      for i = min_int + 1 downto min_int do note (i - min_int) done)
