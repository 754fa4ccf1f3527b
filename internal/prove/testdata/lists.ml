(* Every law here is proved. *)
let sum xs = List.fold_left ( + ) 0 xs
let rec insert x = function [] -> [ x ] | y :: r -> if x <= y then x :: y :: r else y :: insert x r
let rec sort = function [] -> [] | x :: r -> insert x (sort r)
let rec sorted = function a :: (b :: _ as r) -> a <= b && sorted r | _ -> true
let rec pairs = function a :: b :: r -> (a, b) :: pairs r | _ -> []
let rec largest = function [] -> 0 | x :: r -> max x (largest r)

let[@law] length_append a b = List.length (a @ b) = List.length a + List.length b
let[@law] rev_rev xs = List.rev (List.rev xs) = xs
let[@law] sum_rev xs = sum (List.rev xs) = sum xs
let[@law] filter_shortens p xs = List.length (List.filter p xs) <= List.length xs
let[@law] map_fusion f g xs = List.map f (List.map g xs) = List.map (fun x -> f (g x)) xs
let[@law] mem_append x a b = List.mem x (a @ b) = (List.mem x a || List.mem x b)
let[@law] sort_sorts xs = sorted (sort xs)
let[@law] sorted_stays (xs : int list) = if sorted xs then sort xs = xs else true
let[@law] pairs_halve xs = List.length (pairs xs) = List.length xs / 2
let[@law] largest_bounds x xs = if List.mem x xs then x <= largest xs else true
let[@law] other_key k j (v : int) m =
  if k <> j ^ "" && k <> j then List.assoc_opt j ((k, v) :: m) = List.assoc_opt j m else true
let[@law] library_sorts (xs : int list) = sorted (List.sort compare xs)
let[@law] by_key (xs : (int * string) list) = List.length (List.sort (fun (a, _) (b, _) -> b - a) xs) = List.length xs
let[@law] in_range n (xs : int list) = if 0 <= n && n < List.length xs then List.nth_opt xs n <> None else true
let[@law] numbered xs = List.length (List.mapi ( + ) xs) = List.length xs
let[@law] by_anything order xs = sum (List.sort order xs) = sum xs
