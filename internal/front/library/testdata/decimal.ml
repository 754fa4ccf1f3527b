open Show
module Prices = Map.Make (Decimal)

let d = Decimal.of_string
let shown = list Decimal.to_string
let every f = List.map f Decimal.[ Half_even; Half_up; Down; Up ]
let largest = String.make 38 '9'

let () =
  case "text" shown (fun () -> List.map d [ "12.50"; "-0.05"; "+7"; ".5"; "5."; "-0.0"; "007"; "1e3"; "15E-4"; largest ]);
  case "not text" bools (fun () ->
      List.map (fun s -> Decimal.of_string_opt s = None) [ ""; "."; "-"; "1,5"; " 1"; "1e"; "nan"; "1e38"; "1e-39"; largest ^ "0" ]);
  case "of_string" Decimal.to_string (fun () -> d "ten");
  case "places" shown (fun () -> Decimal.[ d "1.5" + d "2.25"; d "1.50" - d "1.5"; d "1.10" * d "-0.30"; zero; of_int min_int ]);
  case "sign" shown (fun () -> Decimal.[ neg (d "1.20"); abs (d "-1.20"); abs (d "3"); neg zero; neg (d largest) ]);
  List.iter
    (fun text -> case ("round " ^ text) shown (fun () -> every (fun r -> Decimal.round ~places:1 r (d text))))
    [ "0.25"; "0.35"; "-0.25"; "-0.251"; "-0.04"; "3"; "99.95" ];
  case "hundreds" shown (fun () -> every (fun r -> Decimal.round ~places:(-2) r (d "1250.0")));
  case "div" shown (fun () -> every (fun r -> Decimal.div ~places:2 r (d "1") (d "-8")));
  case "long div" shown (fun () -> every (fun r -> Decimal.div ~places:37 r (d "2") (d "3.0")));
  case "div by zero" Decimal.to_string (fun () -> Decimal.(div ~places:2 Up (d "1") (d "0.00")));
  case "to_int" ints (fun () -> every (fun r -> Decimal.to_int r (d "-6.5")));
  case "by value" bools (fun () ->
      [ d "1.0" = d "1.00"; d "-2" < d "-1.99"; [ (1, d "0.50") ] = [ (1, d ".5") ]; Some (d "10") > Some (d "9.9");
        Decimal.compare (d largest) (d "0.1") = 1; List.mem (d "2.0") [ d "2" ] ]);
  case "sorted" shown (fun () -> List.sort compare [ d "10"; d "-1"; d "9.99"; d "0.0" ]);
  case "keys" ints (fun () -> List.map snd (Prices.bindings (Prices.of_list [ (d "2.0", 1); (d "1.5", 2); (d "2", 3) ])));
  case "bits" shown (fun () -> let high, low, places = Decimal.to_bits (d "-1.25") in [ Decimal.of_bits high low places ]);
  case "bad bits" Decimal.to_string (fun () -> Decimal.of_bits 0 1 39);
  case "to JSON" Json.to_string (fun () -> Json.encode [ d "1.50" ]);
  List.iter
    (fun text ->
      case ("from " ^ text) Fun.id (fun () ->
          Result.fold ~ok:shown ~error:Fun.id (Result.bind (Json.parse text) Json.decode)))
    [ {|["1.50", 3, 0.1]|}; {|["1.5.0"]|}; "[true]" ]
