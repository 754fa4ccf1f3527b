(* OCaml has no such module. *)

open Show

type item = { sku : string; count : int; note : string option; weight : float }

let result show = function Ok x -> show x | Error problem -> "Error: " ^ problem
let json text = Result.get_ok (Json.parse text)
let item : item -> string = fun x -> Json.to_string (Json.encode x)

let () =
  List.iter
    (fun text -> case "parse" (result Json.to_string) (fun () -> Json.parse text))
    [ {| {"b": [1, 2.0, null], "a": "\u00e9\n"} |}; "9007199254740993"; ""; "[1,]"; "1 2" ];
  case "to_string of nan" Fun.id (fun () -> Json.to_string (List [ Float nan ]));
  case "to_string of bytes" Fun.id (fun () -> Json.to_string (String "\xff"));
  case "member" (list (option Json.to_string)) (fun () ->
      [ Json.member "a" (json {|{"z": 0, "a": true}|}); Json.member "a" (json "{}"); Json.member "a" (json "[1]") ]);
  case "encode" item (fun () -> { sku = "x"; count = 2; note = None; weight = 1. });
  case "encode keeps floats" bool (fun () -> match Json.encode 1. with Float _ -> true | _ -> false);
  case "encode of nan" Json.to_string (fun () -> Json.encode [ nan ]);
  List.iter
    (fun text -> case "decode" (result (list item)) (fun () -> Json.decode (json text)))
    [ {|[{"sku": "x", "count": 2, "weight": 3}]|}; {|[{"sku": "x", "count": "2", "weight": 3}]|} ];
  case "numbers are equal by value" bools (fun () ->
      [ json "[1]" = json "[1.0]"; json "9007199254740993" = Float 9007199254740992.; json "1.5" > json "1" ]);
  case "order" (list Json.to_string) (fun () ->
      List.sort compare (List.map json [ "{}"; "[2]"; "[1, 3]"; {|"s"|}; "2"; "1.5"; "1"; "true"; "false"; "null" ]))
