open Show
open Array

let a = [| 1; 2; 3; 4 |]
let numbers = array int
let sum x y = seen x + y

let () =
  case "length" ints (fun () -> [ length [||]; length a ]);
  case "get" ints (fun () -> [ get a 0; unsafe_get a 1; a.(3) ]);
  case "get past the end" int (fun () -> a.(4));
  case "get -1" int (fun () -> a.(-1));
  case "of_list and to_list" (list strings) (fun () -> List.map (fun l -> to_list (of_list l)) [ []; [ "a"; "b" ] ]);
  case "append, concat and copy" numbers (fun () -> append (concat [ [||]; a; [| 5 |] ]) (copy [| 6 |]));
  List.iter
    (fun n ->
      case "make" (array real) (fun () -> make n 0.5);
      case "init" numbers (fun () -> init n seen))
    [ 3; 0; -1 ];
  List.iter
    (fun (rows, columns) ->
      case "make_matrix" (array numbers) (fun () -> make_matrix rows columns 7);
      case "init_matrix" (array numbers) (fun () -> init_matrix rows columns (fun i j -> seen ((10 * i) + j))))
    [ (2, 3); (2, 0); (-1, 1); (0, -1) ];
  List.iter
    (fun (start, n) -> case "sub" numbers (fun () -> sub a start n))
    [ (1, 2); (4, 0); (3, 2); (-1, 1); (1, -1); (max_int, max_int) ];
  List.iter
    (fun a ->
      case "iter" unit (fun () -> iter note a);
      case "iteri" unit (fun () -> iteri (fun i x -> note ((10 * i) + x)) a);
      case "map" (array string) (fun () -> map (fun x -> int (seen x)) a);
      case "mapi" numbers (fun () -> mapi sum a);
      case "fold_left" int (fun () -> fold_left (fun acc x -> acc - seen x) 0 a);
      case "fold_right" int (fun () -> fold_right (fun x acc -> seen x - acc) a 0);
      case "fold_left_map" (pair int numbers) (fun () -> fold_left_map (fun acc x -> (sum x acc, acc)) 0 a);
      case "for_all" bool (fun () -> for_all even a);
      case "exists" bool (fun () -> exists even a);
      case "mem" bool (fun () -> mem 4 a);
      case "find_opt" (option int) (fun () -> find_opt even a);
      case "find_index" (option int) (fun () -> find_index even a);
      case "find_map" (option int) (fun () -> find_map (fun x -> if even x then Some (-x) else None) a);
      case "find_mapi" (option int) (fun () -> find_mapi (fun i x -> if even x then Some (i + x) else None) a))
    [ a; [||] ];
  List.iter
    (fun b ->
      case "iter2" unit (fun () -> iter2 (fun x y -> note (x + y)) a b);
      case "map2" numbers (fun () -> map2 sum a b);
      case "for_all2" bool (fun () -> for_all2 (fun x y -> seen x < y) a b);
      case "exists2" bool (fun () -> exists2 (fun x y -> seen x > y) a b);
      case "combine and split" (pair numbers numbers) (fun () -> split (combine a b)))
    [ [| 5; 6; 0; 8 |]; [| 5 |] ]
