open Show
open Result

let both : (int, string) t list = [ ok 2; error "bad" ]
let others = Result.Ok 7 :: Result.Error "worse" :: both
let each name show f = List.iter (fun r -> case name show (fun () -> f r)) both
let result = function Ok x -> "Ok " ^ int x | Error e -> "Error " ^ e

let () =
  each "value" int (value ~default:9);
  each "get_ok" int get_ok;
  each "get_error" string get_error;
  each "bind" result (fun r -> bind r (fun x -> Error (int x)));
  each "join" (list result) (fun r -> [ join (Ok r); join (Error "outer") ]);
  each "map" result (map succ);
  each "map_error" result (map_error String.uppercase_ascii);
  each "fold" int (fold ~ok:succ ~error:String.length);
  each "iter" unit (iter note);
  each "iter_error" unit (iter_error print_string);
  each "tests" bools (fun r -> [ is_ok r; is_error r ]);
  each "equal" bools (fun r -> List.map (equal ~ok:( = ) ~error:( = ) r) others);
  each "compare" ints (fun r -> List.map (compare ~ok:( - ) ~error:String.compare r) others);
  each "to_option" (option int) to_option;
  each "to_list" ints to_list
