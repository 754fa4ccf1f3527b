(* Runs twice, with Natural_key and then Custom_key as Key. *)

open Show
module M = Map.Make (Key)

let entries m = list (pair int string) (M.bindings m)
let binding = pair int string
let m = M.of_list [ (5, "e"); (1, "x"); (3, "c"); (1, "a") ]
let other = M.(empty |> add 4 "D" |> add 3 "C" |> add 5 "E")
let large = M.of_list (List.init 40 (fun i -> (i, int i)))
let join key a b = if key = 5 then None else Some (a ^ b)

let () =
  case "of_list" entries (fun () -> m);
  case "to_list" (list binding) (fun () -> M.to_list (M.singleton 1 "a"));
  List.iter
    (fun key ->
      case "mem" bool (fun () -> M.mem key m);
      case "find" string (fun () -> M.find key m);
      case "find_opt" (option string) (fun () -> M.find_opt key m);
      case "add" entries (fun () -> M.add key "new" m);
      case "remove" entries (fun () -> M.remove key m);
      case "update" entries (fun () -> M.update key (function None -> Some "new" | Some v -> Some (v ^ v)) m);
      case "update to None" entries (fun () -> M.update key (fun _ -> None) m);
      case "split" Fun.id (fun () ->
          let before, found, after = M.split key m in
          entries before ^ option string found ^ entries after);
      let from k = Key.compare k key >= 0 and upto k = Key.compare k key <= 0 in
      case "find_first" binding (fun () -> M.find_first from m);
      case "find_first_opt" (option binding) (fun () -> M.find_first_opt from m);
      case "find_last" binding (fun () -> M.find_last upto m);
      case "find_last_opt" (option binding) (fun () -> M.find_last_opt upto m))
    [ 0; 3; 4; 6 ];
  List.iter
    (fun m ->
      case "size" (pair int bool) (fun () -> (M.cardinal m, M.is_empty m));
      case "min_binding" binding (fun () -> M.min_binding m);
      case "max_binding" binding (fun () -> M.max_binding m);
      case "choose" binding (fun () -> M.choose m);
      case "as options" (list (option binding)) (fun () -> [ M.min_binding_opt m; M.max_binding_opt m; M.choose_opt m ]);
      case "iter" unit (fun () -> M.iter (fun key _ -> note key) m);
      case "fold" string (fun () -> M.fold (fun _ v acc -> acc ^ v) m "");
      case "map" entries (fun () -> M.map (fun v -> print_string v; v ^ v) m);
      case "mapi" entries (fun () -> M.mapi (fun key v -> int (seen key) ^ v) m);
      case "filter" entries (fun () -> M.filter (fun key _ -> seen key > 1) m);
      case "filter_map" entries (fun () -> M.filter_map (fun key v -> join (seen key) v "!") m);
      case "partition" (pair entries entries) (fun () -> M.partition (fun key _ -> seen key = 3) m);
      case "for_all and exists" bools (fun () -> [ M.for_all (fun key _ -> key > 1) m; M.exists (fun _ v -> v = "c") m ]);
      case "union" (pair entries entries) (fun () -> (M.union join m other, M.union join other m));
      case "merge" entries (fun () -> M.merge (fun key a b -> join key (option Fun.id a) (option Fun.id b)) m other))
    [ m; M.empty ];
  case "union with a large map" (list entries) (fun () ->
      let small = M.add 50 "far" m in
      List.map (M.filter (fun key _ -> key < 7 || key > 38)) [ M.union join small large; M.union join large small ]);
  case "add_to_list" (list (pair int ints)) (fun () -> M.(bindings (empty |> add_to_list 1 7 |> add_to_list 2 8 |> add_to_list 1 9)));
  let rivals = [ m; other; M.empty; M.add 3 "z" m; M.add 9 "" m; M.remove 1 (M.add 2 "a" m) ] in
  case "equal" bools (fun () -> List.map (M.equal String.equal m) rivals);
  case "compare" ints (fun () -> List.map (M.compare String.compare m) rivals);
  case "many changes" (pair int int) (fun () ->
      let change m i = if i mod 3 = 0 then M.remove (i * 7 mod 2003) m else M.add (i * 11 mod 2003) i m in
      let m = List.fold_left change M.empty (List.init 6000 Fun.id) in
      (M.cardinal m, M.fold (fun key v digest -> ((digest * 31) + key + v) mod 1_000_003) m 0))
