let flags items = print_endline (String.concat " " (List.map string_of_bool items))
let all a b = flags [ a = b; a <> b; a < b; a <= b; a > b; a >= b; compare a b = 0; compare a b < 0 ]

type shape = Box of float * float | Dot | Tag of string | Line
exception Late of int
exception Odd of float

let () =
  all Dot Line; all Line (Box (0., 0.)); all (Tag "a") (Box (1., 1.)); all (Tag "a") (Tag "a");
  all (Box (nan, 1.)) (Box (nan, 2.)); all (Box (1., nan)) (Box (2., nan)); all (Box (0., 1.)) (Box (-0., 1.));
  all [| nan |] [| 1.; 2. |]; all [| 1.; nan |] [| 1.; nan |]; all [| "b" |] [| "a"; "a" |];
  all [ Some 1; None ] [ Some 1; Some 0 ]; all ((), 'a', true) ((), 'a', false);
  flags [ Late 1 = Late 1; Late 1 = Late 2; Not_found = Exit; Odd nan = Odd nan; Failure "a" <> Failure "b" ];
  flags [ Some 1 = None; [] = [ 1 ]; Dot <> Dot; Line = Line ]
let () = List.iter (fun b -> print_string (string_of_bool b)) [ (nan, 1) > (0., 1); (nan, 1) >= (0., 1); (1., nan) >= (0., 1.); [ 1. ] >= [ 1. ]; Some 2 > Some 1; [ 1 ] > [ 1 ] ]
