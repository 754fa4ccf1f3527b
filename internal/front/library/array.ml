(* Arrays, which cannot be changed. A function argument is called on the items from first to last, unless a comment
   says otherwise. An index outside an array, or a negative length, raises [Invalid_argument]. *)

type 'a t = 'a array

external unchecked_make : int -> 'a -> 'a array = "%array_make" [@@private]
external unchecked_sub : 'a array -> int -> int -> 'a array = "%array_sub" [@@private]
external of_reversed : 'a list -> 'a array = "%array_of_reversed" [@@private]

(** The number of items. *)
external length : 'a array -> int = "%array_length"

(** The item at an index, counted from 0. [a.(i)] is short for it. *)
external get : 'a array -> int -> 'a = "%array_get"

(** The same as [get]: the index is still checked. *)
external unsafe_get : 'a array -> int -> 'a = "%array_get"

(** An array of a list's items. *)
external of_list : 'a list -> 'a array = "%array_of_list"

(** A list of an array's items. *)
external to_list : 'a array -> 'a list = "%array_to_list"

(** One array after another. *)
external append : 'a array -> 'a array -> 'a array = "%array_append"

(** Returns the array itself, since nothing could tell a copy from it. *)
external copy : 'a array -> 'a array = "%identity"

(** [make n x] is [n] copies of [x]. *)
let make n x = if n < 0 then invalid_arg "Array.make" else unchecked_make n x

let rec gather f i stop results = if i >= stop then of_reversed results else gather f (i + 1) stop (f i :: results)
[@@private]

(** [init n f] is [[| f 0; ...; f (n - 1) |]]. *)
let init n f = if n < 0 then invalid_arg "Array.init" else gather f 0 n []

(** [make_matrix rows columns x] has [x] in every place. *)
let make_matrix rows columns x = if columns < 0 then invalid_arg "Array.make_matrix" else make rows (make columns x)

(** [init_matrix rows columns f] has [f i j] in row [i] and column [j]. *)
let init_matrix rows columns f =
  if columns < 0 then invalid_arg "Array.init_matrix"
  else if rows < 0 then invalid_arg "Array.make"
  else init rows (fun i -> init columns (fun j -> f i j))

(** [sub a start n] is the [n] items from [start]. *)
let sub a start n =
  if start < 0 || n < 0 || start > length a - n then invalid_arg "Array.sub" else unchecked_sub a start n

(* Iteration *)

let rec fold_from i f acc a = if i >= length a then acc else fold_from (i + 1) f (f acc (get a i)) a [@@private]
let rec fold_before i f a acc = if i <= 0 then acc else fold_before (i - 1) f a (f (get a (i - 1)) acc) [@@private]

(** [fold_left f start [| a; b |]] is [f (f start a) b]. *)
let fold_left f acc a = fold_from 0 f acc a

(** [fold_right f [| a; b |] start] is [f a (f b start)]: the last item comes first. *)
let fold_right f a acc = fold_before (length a) f a acc

(** The arrays, one after another. *)
let concat arrays = of_list (List.concat_map to_list arrays)

(** Calls a function on each item. *)
let iter f a = for_up 0 (length a - 1) (fun i -> f (get a i))

(** Calls a function on each index and its item. *)
let iteri f a = for_up 0 (length a - 1) (fun i -> f i (get a i))

(* The maps go by way of a list, since the cost checker cannot follow a recursion through items reached by index. *)

let rec map_from i f results = function [] -> results | x :: rest -> map_from (i + 1) f (f i x :: results) rest
[@@private]

(** The results of a function on each item. *)
let map f a = of_reversed (List.rev_map f (to_list a))

(** The results of a function on each index and its item. *)
let mapi f a = of_reversed (map_from 0 f [] (to_list a))

(** A [map] that passes a value along from each item to the next, and returns that too. *)
let fold_left_map f acc a =
  let acc, results = List.fold_map_onto f acc [] (to_list a) in
  (acc, of_reversed results)

(* Searching *)

(** Whether every item passes the test. Stops at the first that fails. *)
let for_all test a = all_between (fun i -> test (get a i)) 0 (length a)

(** Whether some item passes the test. Stops at the first that does. *)
let exists test a = not (for_all (fun x -> not (test x)) a)

(** Whether some item equals this one, as [compare] sees it. *)
let mem wanted a = exists (fun x -> compare x wanted = 0) a

let rec find_from i f a =
  if i >= length a then None else match f i (get a i) with None -> find_from (i + 1) f a | found -> found
[@@private]

(** The first result that is not [None], of a function on each index and its item. *)
let find_mapi f a = find_from 0 f a

(** The first result that is not [None], of a function on each item. *)
let find_map f a = find_from 0 (fun _ x -> f x) a

(** The first item that passes the test. *)
let find_opt test a = find_from 0 (fun _ x -> if test x then Some x else None) a

(** The index of the first item that passes the test. *)
let find_index test a = find_from 0 (fun i x -> if test x then Some i else None) a

(* Two arrays at once. Each of these raises [Invalid_argument] if their lengths differ. *)

let common_length message a b = if length a <> length b then invalid_arg message else length a [@@private]

(** [iter] over two arrays of one length. *)
let iter2 f a b =
  let n = common_length "Array.iter2: arrays must have the same length" a b in
  for_up 0 (n - 1) (fun i -> f (get a i) (get b i))

(** [map] over two arrays of one length. *)
let map2 f a b = init (common_length "Array.map2: arrays must have the same length" a b) (fun i -> f (get a i) (get b i))

(** [for_all] over two arrays of one length. *)
let for_all2 test a b = all_between (fun i -> test (get a i) (get b i)) 0 (common_length "Array.for_all2" a b)

(** [exists] over two arrays of one length. *)
let exists2 test a b = not (all_between (fun i -> not (test (get a i) (get b i))) 0 (common_length "Array.exists2" a b))

(** Pairs up the items of two arrays of one length. *)
let combine a b = init (common_length "Array.combine" a b) (fun i -> (get a i, get b i))

(** The firsts and the seconds of an array of pairs. *)
let split pairs = (map fst pairs, map snd pairs)

(* Laws are proved about these, in place of the functions of the same names. To the prover an array is a list. *)

let init_for_laws n f = of_list (List.init n f) [@@private]
let make_for_laws n x = of_list (List.init n (fun _ -> x)) [@@private]
let map_for_laws f a = of_list (List.map f (to_list a)) [@@private]
let fold_left_for_laws f acc a = List.fold_left f acc (to_list a) [@@private]
let for_all_for_laws test a = List.for_all test (to_list a) [@@private]
