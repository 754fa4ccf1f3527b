open Show
open List

let l = [ 1; 2; 3; 4 ]
let by_first (a, _) (b, _) = Stdlib.compare a b
let scrambled n = init n (fun i -> (((i * i * 31) + (i * 17)) mod 23, i))
let pairs = list (pair int string)
let table = [ (1, "a"); (2, "b"); (1, "c") ]
let sum x y = seen x + y

let () =
  case "length" ints (fun () -> [ length []; length l ]);
  case "compare_lengths" ints (fun () -> [ compare_lengths [] l; compare_lengths l l; compare_lengths l [ "a" ] ]);
  case "compare_length_with" ints (fun () -> map (compare_length_with l) [ min_int; 0; 3; 4; 5 ] @ [ compare_length_with [] (-1) ]);
  case "is_empty" bools (fun () -> [ is_empty []; is_empty l ]);
  case "cons, hd and tl" ints (fun () -> cons (hd l) (tl (tl l)));
  case "hd []" int (fun () -> hd []);
  case "tl []" ints (fun () -> tl []);
  case "nth" ints (fun () -> [ nth l 0; nth l 3 ]);
  case "nth past the end" int (fun () -> nth l 4);
  case "nth -1" int (fun () -> nth l (-1));
  case "nth_opt" (list (option int)) (fun () -> map (nth_opt l) [ 0; 3; 4 ]);
  case "nth_opt -1" (option int) (fun () -> nth_opt l (-1));
  case "take and drop" (list (pair ints ints)) (fun () -> map (fun n -> (take n l, drop n l)) [ 0; 1; 9 ]);
  case "take -1" ints (fun () -> take (-1) l);
  case "drop -1" ints (fun () -> drop (-1) l);
  case "take_while" ints (fun () -> take_while (fun x -> seen x < 3) l);
  case "drop_while" ints (fun () -> drop_while (fun x -> seen x < 3) l);
  case "rev and rev_append" ints (fun () -> rev_append [ 8; 9 ] (rev l));
  case "init" ints (fun () -> init 3 seen @ init 0 seen);
  case "init -1" ints (fun () -> init (-1) seen);
  case "append, concat and flatten" ints (fun () -> append (concat [ []; [ 1 ]; [ 2; 3 ] ]) (flatten [ [ 4 ]; [] ]));
  case "equal" bools (fun () -> map (equal (fun x y -> seen x = y) [ 1; 2 ]) [ [ 1; 2 ]; [ 1 ]; [ 0; 2 ] ]);
  case "compare" ints (fun () -> map (compare ( - ) [ 1; 5 ]) [ [ 1; 5 ]; [ 1 ]; [ 1; 2; 3 ]; [ 1; 5; 0 ] ]);
  case "iter" unit (fun () -> iter note l);
  case "iteri" unit (fun () -> iteri (fun i x -> note ((10 * i) + x)) l);
  case "map" ints (fun () -> map seen l);
  case "mapi" ints (fun () -> mapi sum l);
  case "rev_map" ints (fun () -> rev_map seen l);
  case "fold_left" int (fun () -> fold_left (fun acc x -> acc - seen x) 0 l);
  case "fold_right" int (fun () -> fold_right (fun x acc -> seen x - acc) l 0);
  case "filter_map" ints (fun () -> filter_map (fun x -> if even x then Some (-x) else None) l);
  case "concat_map" ints (fun () -> concat_map (fun x -> if even x then [ x; x ] else []) l);
  case "fold_left_map" (pair int ints) (fun () -> fold_left_map (fun acc x -> (sum x acc, acc)) 0 l);
  iter
    (fun other ->
      case "iter2" unit (fun () -> iter2 (fun x y -> note (x + y)) l other);
      case "map2" ints (fun () -> map2 sum l other);
      case "rev_map2" ints (fun () -> rev_map2 sum l other);
      case "fold_left2" int (fun () -> fold_left2 (fun acc x y -> sum x y - acc) 0 l other);
      case "fold_right2" int (fun () -> fold_right2 (fun x y acc -> sum x y - acc) l other 0);
      case "for_all2" bool (fun () -> for_all2 (fun x y -> seen x < y) l other);
      case "exists2" bool (fun () -> exists2 (fun x y -> seen x > y) l other);
      case "combine and split" (pair ints ints) (fun () -> split (combine l other)))
    [ [ 5; 6; 0; 8 ]; [ 5; 6 ]; [ 5; 6; 7; 8; 9 ] ];
  iter
    (fun items ->
      case "for_all" bool (fun () -> for_all even items);
      case "exists" bool (fun () -> exists even items);
      case "mem" bool (fun () -> mem 3 items);
      case "find" int (fun () -> find even items);
      case "find_opt" (option int) (fun () -> find_opt even items);
      case "find_index" (option int) (fun () -> find_index even items);
      case "find_map" (option int) (fun () -> find_map (fun x -> if even x then Some (-x) else None) items);
      case "find_mapi" (option int) (fun () -> find_mapi (fun i x -> if even x then Some (i + x) else None) items);
      case "filter" ints (fun () -> filter even items);
      case "find_all" ints (fun () -> find_all even items);
      case "filteri" ints (fun () -> filteri (fun i _ -> even i) items);
      case "partition" (pair ints ints) (fun () -> partition even items);
      case "partition_map" (pair ints strings) (fun () ->
          partition_map (fun x -> if even x then Either.Left x else Either.Right (int x)) items))
    [ l; [] ];
  case "mem nan" bool (fun () -> mem nan [ nan ]);
  iter
    (fun key ->
      case "assoc" string (fun () -> assoc key table);
      case "assoc_opt" (option string) (fun () -> assoc_opt key table);
      case "mem_assoc" bool (fun () -> mem_assoc key table);
      case "remove_assoc" pairs (fun () -> remove_assoc key table))
    [ 1; 2; 3 ];
  case "sort" pairs (fun () -> sort by_first table);
  case "fast_sort" ints (fun () -> fast_sort (fun a b -> b - a) l);
  case "stable_sort at every length" bool (fun () ->
      for_all
        (fun items -> stable_sort by_first items = concat (init 23 (fun key -> filter (fun (k, _) -> k = key) items)))
        (init 140 scrambled));
  case "sort_uniq" (list ints) (fun () -> map (sort_uniq Stdlib.compare) [ []; [ 1; 1 ]; map fst (scrambled 40) ]);
  case "merge" pairs (fun () -> merge by_first [ (1, "a"); (3, "a") ] [ (1, "b"); (2, "b"); (4, "b") ]);
  case "long lists" int (fun () -> init 100_000 Fun.id |> map succ |> filter (( < ) 5) |> sort (fun a b -> b - a) |> hd)
