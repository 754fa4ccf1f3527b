(* Maps from keys to values, in order of key. *)

(* What maps and sets of every key type share, so that it is typed once rather than for each application of a functor.

   To the machine a map is a sequence of entries. It can find a key by itself only if the order is the natural one on
   flat keys, such as strings or pairs of ints; otherwise the code here finds the key's position by binary search.

   No type here can say that ['m] is a map from ['k] to ['v]. The functors say so in their annotations, which is why
   each function's own type must mention the keys and the values that it touches. *)
module Ordered = struct
  external natural : 'm -> bool = "%natural"
  external structural : 'm -> bool = "%structural"
  external size : 'm -> int = "%map_size"
  external bindings : 'm -> ('k * 'v) list = "%map_bindings"
  external of_sorted : ('k * 'v) list -> 'm = "%map_of_sorted"
  external key_at : int -> 'm -> 'k = "%map_key_at"
  external value_at : int -> 'm -> 'v = "%map_value_at"
  external insert_at : int -> 'k -> 'v -> 'm -> 'm = "%map_insert_at"
  external replace_at : int -> 'k -> 'v -> 'm -> 'm = "%map_replace_at"
  external remove_at : int -> 'm -> 'm = "%map_remove_at"
  external sub : int -> int -> 'm -> 'm = "%map_sub"
  external natural_find : 'k -> 'm -> 'v = "%map_find"
  external natural_find_opt : 'k -> 'm -> 'v option = "%map_find_opt"
  external natural_mem : 'k -> 'm -> bool = "%map_mem"
  external natural_add : 'k -> 'v -> 'm -> 'm = "%map_add"
  external natural_remove : 'k -> 'm -> 'm = "%map_remove"
  external natural_of_list : ('k * 'v) list -> 'm = "%map_of_list"

  (* The position of a key for which [probe] is zero, among those from [low] up to [high]. If there is none, it is
     [-1 - p], where [p] is the position of the first key for which [probe] is negative. *)
  let rec search probe m low high =
    if low >= high then -1 - low
    else
      let middle = low + ((high - low) / 2) in
      let sign = probe (key_at middle m) in
      if sign = 0 then middle else if sign < 0 then search probe m low middle else search probe m (middle + 1) high

  (* The compiler puts a primitive in its place where it can see that the order only compares parts of the keys. *)
  let position (order : 'k -> 'k -> int) key m = search (fun k -> order key k) m 0 (size m) [@@summary "map_position"]

  (* Where a test begins to pass, and where one stops. If it never passes, that is just off an end. *)
  let first_passing test m = -1 - search (fun k -> if test k then -1 else 1) m 0 (size m)
  let last_passing test m = first_passing (fun k -> not (test k)) m - 1

  (* [read] at a position, which may be off either end. *)
  let at read i m = if i < 0 || i >= size m then raise Not_found else read i m
  let at_opt read i m = if i < 0 || i >= size m then None else Some (read i m)
  let binding_at i m = (key_at i m, value_at i m)

  let mem order key m = if natural m then natural_mem key m else position order key m >= 0
  let find order key m = if natural m then natural_find key m else at value_at (position order key m) m
  let find_opt order key m = if natural m then natural_find_opt key m else at_opt value_at (position order key m) m

  let add order key value m =
    if natural m then natural_add key value m
    else
      let i = position order key m in
      if i >= 0 then replace_at i key value m else insert_at (-1 - i) key value m

  (* In an order that is [compare], a key that is there is found. The cost checker relies on that. *)
  let sure_position order key m = position order key m [@@summary "position"]

  let remove order key m =
    if natural m then natural_remove key m
    else
      let i = if structural m then sure_position order key m else position order key m in
      if i >= 0 then remove_at i m else m

  let update order key (f : 'v option -> 'v option) m =
    if natural m then
      match f (natural_find_opt key m) with Some value -> natural_add key value m | None -> natural_remove key m
    else
      let i = position order key m in
      if i >= 0 then match f (Some (value_at i m)) with Some value -> replace_at i key value m | None -> remove_at i m
      else match f None with Some value -> insert_at (-1 - i) key value m | None -> m

  (* Of the entries for one key, the first is kept. *)
  let of_unsorted (order : 'k -> 'k -> int) (entries : ('k * 'v) list) =
    of_sorted (List.sort_uniq (fun (a, _) (b, _) -> order a b) entries)

  let cons_some key value rest = match value with Some value -> (key, value) :: rest | None -> rest

  let rec merge_entries order f left right =
    match (left, right) with
    | [], [] -> []
    | (a, x) :: rest, [] -> cons_some a (f a (Some x) None) (merge_entries order f rest right)
    | [], (b, y) :: rest -> cons_some b (f b None (Some y)) (merge_entries order f left rest)
    | (a, x) :: after_a, (b, y) :: after_b ->
        let sign = order a b in
        if sign < 0 then cons_some a (f a (Some x) None) (merge_entries order f after_a right)
        else if sign > 0 then cons_some b (f b None (Some y)) (merge_entries order f left after_b)
        else cons_some a (f a (Some x) (Some y)) (merge_entries order f after_a after_b)

  let rec union_entries order f left right =
    match (left, right) with
    | rest, [] | [], rest -> rest
    | ((a, x) as first) :: after_a, ((b, y) as second) :: after_b ->
        let sign = order a b in
        if sign < 0 then first :: union_entries order f after_a right
        else if sign > 0 then second :: union_entries order f left after_b
        else cons_some a (f a x y) (union_entries order f after_a after_b)

  (* Whether changing [large] an entry at a time beats building it afresh. *)
  let much_smaller small large = 8 * size small < size large

  let absorb order f small large =
    let put m (key, x) = update order key (function None -> Some x | Some y -> f key x y) m in
    List.fold_left put large (bindings small)

  let union order f (a : 'm) (b : 'm) : 'm =
    if much_smaller a b then absorb order f a b
    else if much_smaller b a then absorb order (fun key y x -> f key x y) b a
    else of_sorted (union_entries order f (bindings a) (bindings b))

  (* The entries in stretches that grow, so that a scan which ends early lists few that it does not read. Together
     they are no larger than the map, and the cost checker relies on that. *)
  let parts (m : 'm) : 'm list =
    if size m <= 32 then [ m ]
    else
      let cut = if size m < 2048 then size m else 2048 in
      [ sub 0 32 m; sub 32 (cut - 32) m; sub cut (size m - cut) m ]
  [@@summary "parts"]

  let parts_for_laws (m : 'm) = [ m ]

  let exists test m = List.exists (fun part -> List.exists test (bindings part)) (parts m)
  let for_all test m = List.for_all (fun part -> List.for_all test (bindings part)) (parts m)
  
  let compare order a b =
    List.compare (fun a b -> List.compare order (bindings a) (bindings b)) (parts a) (parts b)

  let filter test (m : 'm) : 'm = of_sorted (List.filter test (bindings m))

  let partition test (m : 'm) : 'm * 'm =
    let passed, failed = List.partition test (bindings m) in
    (of_sorted passed, of_sorted failed)

  (* The entries before a key and those after it, given its position as [search] has it. *)
  let split i (m : 'm) : 'm * 'm =
    let before = if i >= 0 then i else -1 - i in
    let after = if i >= 0 then i + 1 else before in
    (sub 0 before m, sub after (size m - after) m)
end
[@@private]

(** What [Make] needs of its argument. *)
module type OrderedType = sig
  type t

  val compare : t -> t -> int
end

(** Maps whose keys have the type [Ord.t], and are ordered by [Ord.compare]. A function argument is called on the
    entries in order of key. *)
module Make (Ord : OrderedType) = struct
  type key = Ord.t
  type 'a t [@@builtin "map"]

  let compare_keys : key -> key -> int = Ord.compare [@@private]
  external of_sorted : (key * 'a) list -> 'a t = "%map_of_sorted" [@@private]

  (** The map with no entries. *)
  external empty : 'a t = "%map_empty"

  (** The number of entries. *)
  external cardinal : 'a t -> int = "%map_size"

  (** The entries, in order of key. *)
  external bindings : 'a t -> (key * 'a) list = "%map_bindings"

  (** The same as [bindings]. *)
  let to_list m = bindings m

  (** A map of these entries. The last one for a key wins. *)
  let of_list (entries : (key * 'a) list) : 'a t =
    if Ordered.natural (empty : 'a t) then Ordered.natural_of_list entries
    else Ordered.of_unsorted compare_keys (List.rev entries)

  let resort m = of_list (bindings m) [@@private]

  (** The map of one entry. *)
  let singleton key value = of_sorted [ (key, value) ]

  (** Whether there are no entries. *)
  let is_empty m = cardinal m = 0

  (** Whether a key has an entry. *)
  let mem key (m : 'a t) = Ordered.mem compare_keys key m

  (** A key's value. Raises [Not_found] if it has none. *)
  let find key (m : 'a t) : 'a = Ordered.find compare_keys key m

  (** A key's value. *)
  let find_opt key (m : 'a t) : 'a option = Ordered.find_opt compare_keys key m

  (** The map with this value for a key, in place of any other. *)
  let add key (value : 'a) (m : 'a t) = Ordered.add compare_keys key value m

  (** The map without a key. *)
  let remove key (m : 'a t) = Ordered.remove compare_keys key m

  (** Changes a key's value by a function, for which [None] stands for no entry. *)
  let update key (f : 'a option -> 'a option) (m : 'a t) = Ordered.update compare_keys key f m

  (** Puts an item at the front of a key's list, which is empty if the key has no entry. *)
  let add_to_list key x m = update key (function None -> Some [ x ] | Some list -> Some (x :: list)) m

  (** The entries of both maps. For a key that both have, the function chooses the value, or none. *)
  let union (f : key -> 'a -> 'a -> 'a option) (a : 'a t) b = Ordered.union compare_keys f a b

  (** For each key of either map, what the function makes of its values in the two. *)
  let merge f a b = of_sorted (Ordered.merge_entries compare_keys f (bindings a) (bindings b))

  let binding_at i (m : 'a t) : key * 'a = Ordered.binding_at i m [@@private]

  (** The entry with the least key. Raises [Not_found] if there is none. *)
  let min_binding m = Ordered.at binding_at 0 m

  (** The entry with the least key. *)
  let min_binding_opt m = Ordered.at_opt binding_at 0 m

  (** The entry with the greatest key. Raises [Not_found] if there is none. *)
  let max_binding m = Ordered.at binding_at (cardinal m - 1) m

  (** The entry with the greatest key. *)
  let max_binding_opt m = Ordered.at_opt binding_at (cardinal m - 1) m

  (** The same as [min_binding]. *)
  let choose m = min_binding m

  (** The same as [min_binding_opt]. *)
  let choose_opt m = min_binding_opt m

  (** The first entry whose key passes a test that all greater keys then pass. Raises [Not_found] if none does. *)
  let find_first (test : key -> bool) m = Ordered.at binding_at (Ordered.first_passing test m) m

  (** As [find_first], with [None] in place of the exception. *)
  let find_first_opt (test : key -> bool) m = Ordered.at_opt binding_at (Ordered.first_passing test m) m

  (** The last entry whose key passes a test that all lesser keys then pass. Raises [Not_found] if none does. *)
  let find_last (test : key -> bool) m = Ordered.at binding_at (Ordered.last_passing test m) m

  (** As [find_last], with [None] in place of the exception. *)
  let find_last_opt (test : key -> bool) m = Ordered.at_opt binding_at (Ordered.last_passing test m) m

  (** Calls a function on each key and its value. *)
  let iter f m = List.iter (fun (key, value) -> f key value) (bindings m)

  (** Passes a result through a function of each key and its value. *)
  let fold f m acc = List.fold_left (fun acc (key, value) -> f key value acc) acc (bindings m)

  (** Replaces each value by a function of its key and itself. *)
  let mapi f m = of_sorted (List.map (fun (key, value) -> (key, f key value)) (bindings m))

  (** Replaces each value by a function of it. *)
  let map f m = mapi (fun _ value -> f value) m

  (** The entries that pass the test. *)
  let filter (test : key -> 'a -> bool) (m : 'a t) = Ordered.filter (fun (key, value) -> test key value) m

  (** As [mapi], leaving out each [None]. *)
  let filter_map f m =
    let entry (key, value) = match f key value with Some result -> Some (key, result) | None -> None in
    of_sorted (List.filter_map entry (bindings m))

  (** The entries that pass the test, and those that fail it. *)
  let partition (test : key -> 'a -> bool) (m : 'a t) = Ordered.partition (fun (key, value) -> test key value) m

  (** The entries before a key, its value, and the entries after it. *)
  let split key (m : 'a t) : 'a t * 'a option * 'a t =
    let i = Ordered.position compare_keys key m in
    let before, after = Ordered.split i m in
    (before, Ordered.at_opt Ordered.value_at i m, after)

  (** Whether every entry passes the test. *)
  let for_all (test : key -> 'a -> bool) (m : 'a t) = Ordered.for_all (fun (key, value) -> test key value) m

  (** Whether some entry passes the test. *)
  let exists (test : key -> 'a -> bool) (m : 'a t) = Ordered.exists (fun (key, value) -> test key value) m

  (** Whether two maps have the same keys, whose values pass the test pair by pair. *)
  let equal same a b =
    cardinal a = cardinal b
    && List.equal (fun (j, x) (k, y) -> compare_keys j k = 0 && same x y) (bindings a) (bindings b)

  (** Orders two maps as lists of entries, by key and then by this order on values. *)
  let compare (order : 'a -> 'b -> int) (a : 'a t) (b : 'b t) =
    let entries (j, x) (k, y) = match compare_keys j k with 0 -> order x y | sign -> sign in
    Ordered.compare entries a b
end
