(* Runs twice, with Natural_key and then Custom_key as Key. *)

open Show
module S = Set.Make (Key)

let elements s = ints (S.elements s)
let s = S.of_list [ 5; 1; 3; 1 ]
let other = S.(empty |> add 4 |> add 3 |> add 5 |> add 3)
let large = S.of_list (List.init 30 (fun i -> i + 2))

let () =
  case "to_list" ints (fun () -> S.to_list (S.singleton 1));
  List.iter
    (fun x ->
      case "mem" bool (fun () -> S.mem x s);
      case "find" int (fun () -> S.find x s);
      case "find_opt" (option int) (fun () -> S.find_opt x s);
      case "add and remove" (pair elements elements) (fun () -> (S.add x s, S.remove x s));
      case "split" Fun.id (fun () ->
          let before, found, after = S.split x s in
          elements before ^ bool found ^ elements after);
      let from y = Key.compare y x >= 0 and upto y = Key.compare y x <= 0 in
      case "find_first" int (fun () -> S.find_first from s);
      case "find_last" int (fun () -> S.find_last upto s);
      case "as options" (list (option int)) (fun () -> [ S.find_first_opt from s; S.find_last_opt upto s ]))
    [ 0; 3; 4; 6 ];
  List.iter
    (fun s ->
      case "size" (pair int bool) (fun () -> (S.cardinal s, S.is_empty s));
      case "min_elt" int (fun () -> S.min_elt s);
      case "max_elt" int (fun () -> S.max_elt s);
      case "choose" int (fun () -> S.choose s);
      case "as options" (list (option int)) (fun () -> [ S.min_elt_opt s; S.max_elt_opt s; S.choose_opt s ]);
      case "iter" unit (fun () -> S.iter note s);
      case "fold" ints (fun () -> S.fold List.cons s []);
      case "map" elements (fun () -> S.map (fun x -> abs (seen x - 3)) s);
      case "filter" elements (fun () -> S.filter (fun x -> seen x > 1) s);
      case "filter_map" elements (fun () -> S.filter_map (fun x -> if seen x = 3 then None else Some (-x)) s);
      case "partition" (pair elements elements) (fun () -> S.partition (fun x -> seen x = 3) s);
      case "for_all and exists" bools (fun () -> [ S.for_all (( < ) 1) s; S.exists (( = ) 3) s ]))
    [ s; S.empty ];
  List.iter
    (fun (a, b) ->
      case "union, inter and diff" (list elements) (fun () -> [ S.union a b; S.inter a b; S.diff a b ]);
      case "disjoint, subset and equal" bools (fun () -> [ S.disjoint a b; S.subset a b; S.equal a b ]);
      case "compare" int (fun () -> S.compare a b))
    [ (s, other); (s, s); (s, S.empty); (s, large); (large, s); (other, large); (S.singleton 0, s) ]
