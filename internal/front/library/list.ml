(* Lists. A function argument is called on the items from first to last, unless a comment says otherwise. *)

type 'a t = 'a list

let rec count_onto n = function [] -> n | _ :: rest -> count_onto (n + 1) rest [@@private]

(** The number of items. *)
let length list = count_onto 0 list

(** Compares the lengths of two lists, walking no further than the shorter. *)
let rec compare_lengths a b =
  match (a, b) with
  | [], [] -> 0
  | [], _ -> -1
  | _, [] -> 1
  | _ :: a, _ :: b -> compare_lengths a b

(** Compares a list's length with a number, walking no further than that. *)
let rec compare_length_with list n =
  match list with
  | [] -> compare 0 n
  | _ :: rest -> if n <= 0 then 1 else compare_length_with rest (n - 1)

(** Whether there are no items. *)
let is_empty = function [] -> true | _ :: _ -> false

(** [cons x list] is [x :: list]. *)
let cons x list = x :: list

(** The list of one item. *)
let singleton x = [ x ]

(** The first item. Raises [Failure] if there is none. *)
let hd = function [] -> failwith "hd" | x :: _ -> x

(** All but the first item. Raises [Failure] if there is none. *)
let tl = function [] -> failwith "tl" | _ :: rest -> rest

let rec skip n list = match list with _ :: rest when n > 0 -> skip (n - 1) rest | _ -> list [@@private]
let rec first n list = match list with x :: rest when n > 0 -> x :: first (n - 1) rest | _ -> [] [@@private]

(** The item at an index, counted from 0. Raises [Invalid_argument] if the index is negative. *)
let nth_opt list n = if n < 0 then invalid_arg "List.nth" else match skip n list with [] -> None | x :: _ -> Some x

(** As [nth_opt], but raises [Failure] if the list is too short. *)
let nth list n = if n < 0 then invalid_arg "List.nth" else match skip n list with [] -> failwith "nth" | x :: _ -> x

(** The first [n] items, or all if there are fewer. Raises [Invalid_argument] if [n] is negative. *)
let take n list = if n < 0 then invalid_arg "List.take" else first n list

(** What is left after [take]. Raises [Invalid_argument] if [n] is negative. *)
let drop n list = if n < 0 then invalid_arg "List.drop" else skip n list

(** The items before the first that fails the test. *)
let rec take_while test = function x :: rest when test x -> x :: take_while test rest | _ -> []

(** The items from the first that fails the test. *)
let rec drop_while test = function x :: rest when test x -> drop_while test rest | list -> list

(** The first list reversed, and then the second. *)
let rec rev_append front back = match front with [] -> back | x :: rest -> rev_append rest (x :: back)

(** The items from last to first. *)
let rev list = rev_append list []

let rec tabulate_onto f i stop items = if i >= stop then rev items else tabulate_onto f (i + 1) stop (f i :: items)
[@@private]

(* A long list is built backwards, since a second list takes less memory than a frame for each item. *)

(** [init n f] is [[f 0; ...; f (n - 1)]]. Raises [Invalid_argument] if [n] is negative. *)
let init n f = if n < 0 then invalid_arg "List.init" else if n < 1000 then tabulate f 0 n else tabulate_onto f 0 n []

(** The same as [@]. *)
let append front back = front @ back

(** The lists, one after another. *)
let rec concat = function [] -> [] | list :: rest -> list @ concat rest

(** The same as [concat]. *)
let flatten lists = concat lists

(* Comparison *)

(** Whether two lists are equally long, and their items pass the test pair by pair. *)
let rec equal same (a : 'a list) (b : 'a list) =
  match (a, b) with
  | [], [] -> true
  | x :: a, y :: b -> same x y && equal same a b
  | _ -> false

(** Orders two lists by their first pair of items that differ. A list comes after its prefixes. *)
let rec compare order (a : 'a list) (b : 'a list) =
  match (a, b) with
  | [], [] -> 0
  | [], _ -> -1
  | _, [] -> 1
  | x :: a, y :: b -> ( match order x y with 0 -> compare order a b | sign -> sign)

(* Iteration *)

(** Calls a function on each item. *)
let rec iter (f : 'a -> unit) = function [] -> () | x :: rest -> f x; iter f rest

let rec iter_from i (f : int -> 'a -> unit) = function [] -> () | x :: rest -> f i x; iter_from (i + 1) f rest
[@@private]

(** Calls a function on each index and its item. *)
let iteri f list = iter_from 0 f list

(** The results of a function on each item. *)
let rec map f = function [] -> [] | x :: rest -> f x :: map f rest

let rec map_from i f = function [] -> [] | x :: rest -> f i x :: map_from (i + 1) f rest [@@private]

(** The results of a function on each index and its item. *)
let mapi f list = map_from 0 f list

(** [fold_left f start [a; b]] is [f (f start a) b]. *)
let rec fold_left f acc = function [] -> acc | x :: rest -> fold_left f (f acc x) rest

(** [fold_right f [a; b] start] is [f a (f b start)]: the last item comes first. *)
let rec fold_right f list acc = match list with [] -> acc | x :: rest -> f x (fold_right f rest acc)

(** The results of [map], from last to first. *)
let rev_map f list = fold_left (fun results x -> f x :: results) [] list

(** The results of a function on each item, leaving out each [None]. *)
let rec filter_map f = function
  | [] -> []
  | x :: rest -> ( match f x with Some y -> y :: filter_map f rest | None -> filter_map f rest)

(** The lists that a function gives for each item, one after another. *)
let rec concat_map f = function [] -> [] | x :: rest -> f x @ concat_map f rest

let rec fold_map_onto f acc results = function
  | [] -> (acc, results)
  | x :: rest ->
      let acc, y = f acc x in
      fold_map_onto f acc (y :: results) rest
[@@private]

(** A [map] that passes a value along from each item to the next, and returns that too. *)
let fold_left_map f acc list =
  let acc, results = fold_map_onto f acc [] list in
  (acc, rev results)

(* Two lists at once. Each of these raises [Invalid_argument] on reaching the end of one list alone. *)

let rec fold_pairs name f acc a b =
  match (a, b) with
  | [], [] -> acc
  | x :: a, y :: b -> fold_pairs name f (f acc x y) a b
  | _ -> invalid_arg name
[@@private]

(** [fold_left] over two lists of one length. *)
let fold_left2 f acc a b = fold_pairs "List.fold_left2" f acc a b

(** [iter] over two lists of one length. *)
let iter2 f a b = fold_pairs "List.iter2" (fun () x y -> f x y) () a b

(** [rev_map] over two lists of one length. *)
let rev_map2 f a b = fold_pairs "List.rev_map2" (fun results x y -> f x y :: results) [] a b

(** [map] over two lists of one length. *)
let rec map2 f a b =
  match (a, b) with
  | [], [] -> []
  | x :: a, y :: b -> f x y :: map2 f a b
  | _ -> invalid_arg "List.map2"

(** [fold_right] over two lists of one length. *)
let rec fold_right2 f a b acc =
  match (a, b) with
  | [], [] -> acc
  | x :: a, y :: b -> f x y (fold_right2 f a b acc)
  | _ -> invalid_arg "List.fold_right2"

(** [for_all] over two lists of one length. *)
let rec for_all2 test a b =
  match (a, b) with
  | [], [] -> true
  | x :: a, y :: b -> test x y && for_all2 test a b
  | _ -> invalid_arg "List.for_all2"

(** [exists] over two lists of one length. *)
let rec exists2 test a b =
  match (a, b) with
  | [], [] -> false
  | x :: a, y :: b -> test x y || exists2 test a b
  | _ -> invalid_arg "List.exists2"

(** Pairs up the items of two lists of one length. *)
let rec combine a b =
  match (a, b) with
  | [], [] -> []
  | x :: a, y :: b -> (x, y) :: combine a b
  | _ -> invalid_arg "List.combine"

let rec split_onto firsts seconds = function
  | [] -> (rev firsts, rev seconds)
  | (x, y) :: rest -> split_onto (x :: firsts) (y :: seconds) rest
[@@private]

(** The firsts and the seconds of a list of pairs. *)
let split pairs = split_onto [] [] pairs

(* Searching *)

(** Whether every item passes the test. Stops at the first that fails. *)
let rec for_all test = function [] -> true | x :: rest -> test x && for_all test rest

(** Whether some item passes the test. Stops at the first that does. *)
let rec exists test = function [] -> false | x :: rest -> test x || exists test rest

(** Whether some item equals this one, as [compare] sees it. *)
let rec mem wanted = function [] -> false | x :: rest -> Stdlib.compare x wanted = 0 || mem wanted rest

(** The first item that passes the test. Raises [Not_found] if none does. *)
let rec find test = function [] -> raise Not_found | x :: rest -> if test x then x else find test rest

(** The first item that passes the test. *)
let rec find_opt test = function [] -> None | x :: rest -> if test x then Some x else find_opt test rest

let rec find_from i f = function
  | [] -> None
  | x :: rest -> ( match f i x with None -> find_from (i + 1) f rest | found -> found)
[@@private]

(** The first result that is not [None], of a function on each index and its item. *)
let find_mapi f list = find_from 0 f list

(** The first result that is not [None], of a function on each item. *)
let rec find_map f = function [] -> None | x :: rest -> ( match f x with None -> find_map f rest | found -> found)

(** The index of the first item that passes the test. *)
let find_index test list = find_from 0 (fun i x -> if test x then Some i else None) list

(** The items that pass the test. *)
let rec filter test = function [] -> [] | x :: rest -> if test x then x :: filter test rest else filter test rest

(** The same as [filter]. *)
let find_all test list = filter test list

let rec filter_from i test = function
  | [] -> []
  | x :: rest -> if test i x then x :: filter_from (i + 1) test rest else filter_from (i + 1) test rest
[@@private]

(** The items that pass a test of their index and themselves. *)
let filteri test list = filter_from 0 test list

let rec partition_onto test passed failed = function
  | [] -> (rev passed, rev failed)
  | x :: rest ->
      if test x then partition_onto test (x :: passed) failed rest else partition_onto test passed (x :: failed) rest
[@@private]

(** The items that pass the test, and those that fail it. *)
let partition test list = partition_onto test [] [] list

let rec divide_onto f lefts rights = function
  | [] -> (rev lefts, rev rights)
  | x :: rest -> (
      match f x with
      | Either.Left y -> divide_onto f (y :: lefts) rights rest
      | Either.Right y -> divide_onto f lefts (y :: rights) rest)
[@@private]

(** The [Left] results of a function on each item, and the [Right] ones. *)
let partition_map f list = divide_onto f [] [] list

(* Lists of keys and values. Keys are equal as [compare] sees it. *)

(** The value of the first pair with this key. Raises [Not_found] if there is none. *)
let rec assoc key = function
  | [] -> raise Not_found
  | (k, value) :: rest -> if Stdlib.compare k key = 0 then value else assoc key rest
[@@summary "lookup"]

(** The value of the first pair with this key. *)
let rec assoc_opt key = function
  | [] -> None
  | (k, value) :: rest -> if Stdlib.compare k key = 0 then Some value else assoc_opt key rest
[@@summary "lookup"]

(** Whether some pair has this key. *)
let rec mem_assoc key = function [] -> false | (k, _) :: rest -> Stdlib.compare k key = 0 || mem_assoc key rest

(** The list without the first pair that has this key. *)
let rec remove_assoc key = function
  | [] -> []
  | ((k, _) as pair) :: rest -> if Stdlib.compare k key = 0 then rest else pair :: remove_assoc key rest
[@@summary "without"]

(* Sorting

   A merge sort from the bottom up, with no recursion but loops. Each pass merges neighbouring runs onto an
   accumulator, which reverses every run and the list of runs too. So passes take turns between the order and its
   opposite, and in both the earlier run wins a tie, which keeps the sort stable.

   The compiler puts a primitive in its place where it can see that the order only compares parts of the items. *)

let rec merge_onto in_order a b merged =
  match (a, b) with
  | x :: after_x, y :: after_y ->
      if in_order x y then merge_onto in_order after_x b (x :: merged) else merge_onto in_order a after_y (y :: merged)
  | rest, [] | [], rest -> rev_append rest merged
[@@private]

let rec merge_pass in_order runs merged =
  match runs with
  | a :: b :: rest -> merge_pass in_order rest (merge_onto in_order a b [] :: merged)
  | [ odd ] -> rev odd :: merged
  | [] -> merged
[@@private]

(* The first pass, for which each item is a run. *)
let rec pair_up order items runs =
  match items with
  | x :: y :: rest -> pair_up order rest ((if order x y <= 0 then [ y; x ] else [ x; y ]) :: runs)
  | [] -> runs
  | odd -> odd :: runs
[@@private]

(* No list needs more than 32 rounds of two passes. Counting them shows that the loop ends. *)
let rec merge_rounds order round descending =
  match merge_pass (fun x y -> order y x <= 0) descending [] with
  | _ :: _ :: _ as runs when round < 32 ->
      merge_rounds order (round + 1) (merge_pass (fun x y -> order x y <= 0) runs [])
  | sorted :: _ -> sorted
  | [] -> []
[@@private]

(** Sorts by an order such as [compare]. Equal items keep their places relative to each other. *)
let stable_sort order list = merge_rounds order 1 (pair_up order list []) [@@summary "list_sort"]

(** The same as [stable_sort]. *)
let sort order list = stable_sort order list

(** The same as [stable_sort]. *)
let fast_sort order list = stable_sort order list

let rec distinct_from order x = function
  | [] -> [ x ]
  | y :: rest -> if order x y = 0 then distinct_from order x rest else x :: distinct_from order y rest
[@@private]

(** Sorts, and keeps only the first of the items that are equal. *)
let sort_uniq order list = match stable_sort order list with [] -> [] | x :: rest -> distinct_from order x rest

(** Merges two sorted lists. Of equal items, those of the first list come first. *)
let rec merge order a b =
  match (a, b) with
  | x :: after_x, y :: after_y -> if order x y <= 0 then x :: merge order after_x b else y :: merge order a after_y
  | rest, [] | [], rest -> rest

(* Laws are proved about these, in place of the functions of the same names. They give the same results by plainer
   recursion. The sort does so only for a true order, which the prover checks. *)

let rec length_for_laws = function [] -> 0 | _ :: rest -> 1 + length_for_laws rest [@@private]
let partition_for_laws test list = (filter test list, filter (fun x -> not (test x)) list) [@@private]
let init_for_laws n f = if n < 0 then invalid_arg "List.init" else tabulate f 0 n [@@private]
let split_for_laws pairs = (map fst pairs, map snd pairs) [@@private]

let rec insert order x = function
  | [] -> [ x ]
  | y :: rest -> if order x y <= 0 then x :: y :: rest else y :: insert order x rest
[@@private]

let rec stable_sort_for_laws order = function [] -> [] | x :: rest -> insert order x (stable_sort_for_laws order rest)
[@@private] [@@summary "sort"]
