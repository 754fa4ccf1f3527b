open Show
open Either

let both = [ left 2; right "b" ]
let others = Left 7 :: Right "a" :: both
let each name show f = List.iter (fun e -> case name show (fun () -> f e)) both
let either = function Left x -> "Left " ^ int x | Right s -> "Right " ^ s

let () =
  each "tests" bools (fun e -> [ is_left e; is_right e ]);
  each "find" (pair (option int) (option string)) (fun e -> (find_left e, find_right e));
  each "map_left" either (map_left succ);
  each "map_right" either (map_right String.uppercase_ascii);
  each "map" either (map ~left:succ ~right:String.uppercase_ascii);
  each "fold" int (fold ~left:succ ~right:String.length);
  each "iter" unit (iter ~left:note ~right:print_string);
  each "for_all" bool (for_all ~left:even ~right:(( = ) "a"));
  each "equal" bools (fun e -> List.map (equal ~left:( = ) ~right:( = ) e) others);
  each "compare" ints (fun e -> List.map (compare ~left:( - ) ~right:String.compare e) others)
