open Show
open Option

let both : int t list = [ some 2; none ]
let each name show f = List.iter (fun o -> case name show (fun () -> f o)) both

let () =
  each "value" int (value ~default:9);
  each "get" int get;
  each "bind" (option string) (fun o -> bind o (fun x -> Option.Some (int x)));
  each "join" (list (option int)) (fun o -> [ join (Some o); join None ]);
  each "map" (option int) (map succ);
  each "fold" string (fold ~none:"nothing" ~some:int);
  each "iter" unit (iter note);
  each "tests" bools (fun o -> [ is_none o; is_some o ]);
  each "equal" bools (fun o -> List.map (equal ( = ) o) (Some 3 :: both));
  each "compare" ints (fun o -> List.map (compare ( - ) o) (Some 7 :: both));
  each "to_result" string (fun o -> match to_result ~none:"absent" o with Ok x -> int x | Error e -> e);
  each "to_list" ints to_list
