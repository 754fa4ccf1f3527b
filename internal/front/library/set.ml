(* Sets, in order. To the machine a set is a map whose values are all unit. *)

module Ordered = Map.Ordered [@@private]

(** What [Make] needs of its argument. *)
module type OrderedType = Map.OrderedType

(** Sets whose elements have the type [Ord.t], and are ordered by [Ord.compare]. A function argument is called on
    the elements in that order. *)
module Make (Ord : OrderedType) = struct
  type elt = Ord.t
  type t [@@builtin "set"]

  let compare_keys : elt -> elt -> int = Ord.compare [@@private]
  external bindings : t -> (elt * unit) list = "%map_bindings" [@@private]
  external element_at : int -> t -> elt = "%map_key_at" [@@private]

  (** The set with no elements. *)
  external empty : t = "%map_empty"

  (** The number of elements. *)
  external cardinal : t -> int = "%map_size"

  (** The elements, in order. *)
  let elements s = List.map fst (bindings s)

  (** The same as [elements]. *)
  let to_list s = elements s

  (** The set of a list's items. *)
  let of_list (items : elt list) : t =
    let entries = List.map (fun x -> (x, ())) items in
    if Ordered.natural empty then Ordered.natural_of_list entries else Ordered.of_unsorted compare_keys entries

  let resort s = of_list (List.rev_map fst (bindings s)) [@@private]

  (** The set of one element. *)
  let singleton (x : elt) : t = Ordered.of_sorted [ (x, ()) ]

  (** Whether there are no elements. *)
  let is_empty s = cardinal s = 0

  (** Whether this is an element. *)
  let mem x (s : t) = Ordered.mem compare_keys x s

  (** The set with an element. If it has an equal one already, that one stays. *)
  let add x (s : t) =
    if Ordered.natural s then Ordered.natural_add x () s
    else
      let i = Ordered.position compare_keys x s in
      if i >= 0 then s else Ordered.insert_at (-1 - i) x () s

  (** The set without an element. *)
  let remove x (s : t) = Ordered.remove compare_keys x s

  (** Calls a function on each element. *)
  let iter f s = List.iter (fun (x, ()) -> f x) (bindings s)

  (** Passes a result through a function of each element. *)
  let fold f s acc = List.fold_left (fun acc (x, ()) -> f x acc) acc (bindings s)

  (** The set of a function's results on each element. *)
  let map f s = of_list (List.map (fun (x, ()) -> f x) (bindings s))

  (** As [map], leaving out each [None]. *)
  let filter_map f s = of_list (List.filter_map (fun (x, ()) -> f x) (bindings s))

  (** The elements that pass the test. *)
  let filter (test : elt -> bool) (s : t) = Ordered.filter (fun (x, ()) -> test x) s

  (** The elements that pass the test, and those that fail it. *)
  let partition (test : elt -> bool) (s : t) = Ordered.partition (fun (x, ()) -> test x) s

  (** Whether every element passes the test. *)
  let for_all (test : elt -> bool) (s : t) = Ordered.for_all (fun (x, ()) -> test x) s

  (** Whether some element passes the test. *)
  let exists (test : elt -> bool) (s : t) = Ordered.exists (fun (x, ()) -> test x) s

  (** The elements of either set. *)
  let union (a : t) b = Ordered.union compare_keys (fun _ () () -> Some ()) a b

  (** The elements of both sets. *)
  let inter a b = if Ordered.much_smaller b a then filter (fun x -> mem x a) b else filter (fun x -> mem x b) a

  (** The elements of the first set that are not in the second. *)
  let diff a b = if Ordered.much_smaller b a then fold remove b a else filter (fun x -> not (mem x b)) a

  (** Whether no element is in both sets. *)
  let disjoint a b = not (if cardinal a <= cardinal b then exists (fun x -> mem x b) a else exists (fun x -> mem x a) b)

  (** Whether every element of the first set is in the second. *)
  let subset a b = cardinal a <= cardinal b && for_all (fun x -> mem x b) a

  (** The elements before this one, whether it is there, and the elements after it. *)
  let split x s : t * bool * t =
    let i = Ordered.position compare_keys x s in
    let before, after = Ordered.split i s in
    (before, i >= 0, after)

  (** The least element. Raises [Not_found] if there is none. *)
  let min_elt s = Ordered.at element_at 0 s

  (** The least element. *)
  let min_elt_opt s = Ordered.at_opt element_at 0 s

  (** The greatest element. Raises [Not_found] if there is none. *)
  let max_elt s = Ordered.at element_at (cardinal s - 1) s

  (** The greatest element. *)
  let max_elt_opt s = Ordered.at_opt element_at (cardinal s - 1) s

  (** The same as [min_elt]. *)
  let choose s = min_elt s

  (** The same as [min_elt_opt]. *)
  let choose_opt s = min_elt_opt s

  (** The set's own element that equals this one. Raises [Not_found] if there is none. *)
  let find x s = Ordered.at element_at (Ordered.position compare_keys x s) s

  (** The set's own element that equals this one. *)
  let find_opt x s = Ordered.at_opt element_at (Ordered.position compare_keys x s) s

  (** The first element to pass a test that all greater ones then pass. Raises [Not_found] if none does. *)
  let find_first (test : elt -> bool) s = Ordered.at element_at (Ordered.first_passing test s) s

  (** As [find_first], with [None] in place of the exception. *)
  let find_first_opt (test : elt -> bool) s = Ordered.at_opt element_at (Ordered.first_passing test s) s

  (** The last element to pass a test that all lesser ones then pass. Raises [Not_found] if none does. *)
  let find_last (test : elt -> bool) s = Ordered.at element_at (Ordered.last_passing test s) s

  (** As [find_last], with [None] in place of the exception. *)
  let find_last_opt (test : elt -> bool) s = Ordered.at_opt element_at (Ordered.last_passing test s) s

  (** Orders two sets as the lists of their elements. *)
  let compare (a : t) b = Ordered.compare (fun (x, ()) (y, ()) -> compare_keys x y) a b

  (** Whether two sets have the same elements. *)
  let equal a b = cardinal a = cardinal b && compare a b = 0
end
