(* Each function here is an entry that must have a bound: together they reach every loop in the library.
   Key is the strings, in one order or another. *)

module M = Map.Make (Key)
module S = Set.Make (Key)

type input = {
  n : int;
  s : string;
  l : string list;
  m : string list;
  a : string array;
  pairs : (string * string) list;
  json : Json.t;
  table : string M.t;
  table2 : string M.t;
  set : S.t;
  set2 : S.t;
}

let test s = s < "m"
let twice s = s ^ s
let some s = if test s then Some s else None

let list_length { l; _ } = List.length l
let list_compare_lengths { l; m; _ } = List.compare_lengths l m
let list_compare_length_with { l; n; _ } = List.compare_length_with l n
let list_is_empty { l; _ } = List.is_empty l
let list_cons { l; s; _ } = List.cons s l
let list_singleton { s; _ } = List.singleton s
let list_hd { l; _ } = List.hd l
let list_tl { l; _ } = List.tl l
let list_nth { l; n; _ } = List.nth l n
let list_nth_opt { l; n; _ } = List.nth_opt l n
let list_take { l; n; _ } = List.take n l
let list_drop { l; n; _ } = List.drop n l
let list_take_while { l; _ } = List.take_while test l
let list_drop_while { l; _ } = List.drop_while test l
let list_rev_append { l; m; _ } = List.rev_append l m
let list_rev { l; _ } = List.rev l
let list_init { n; _ } = List.init n string_of_int
let list_append { l; m; _ } = List.append l m
let list_concat { l; m; _ } = List.concat [ l; m ]
let list_flatten { l; _ } = List.flatten (List.map (String.split_on_char ' ') l)
let list_equal { l; m; _ } = List.equal ( = ) l m
let list_compare { l; m; _ } = List.compare compare l m
let list_iter { l; _ } = List.iter print_string l
let list_iteri { l; _ } = List.iteri (fun _ -> print_string) l
let list_map { l; _ } = List.map twice l
let list_mapi { l; _ } = List.mapi (fun _ -> twice) l
let list_fold_left { l; s; _ } = List.fold_left ( ^ ) s l
let list_fold_right { l; s; _ } = List.fold_right ( ^ ) l s
let list_rev_map { l; _ } = List.rev_map twice l
let list_filter_map { l; _ } = List.filter_map some l
let list_concat_map { l; _ } = List.concat_map (fun x -> [ x; x ]) l
let list_fold_left_map { l; _ } = List.fold_left_map (fun i x -> (i + 1, x)) 0 l
let list_fold_left2 { l; m; s; _ } = List.fold_left2 (fun a x y -> a ^ x ^ y) s l m
let list_iter2 { l; m; _ } = List.iter2 (fun x _ -> print_string x) l m
let list_rev_map2 { l; m; _ } = List.rev_map2 ( ^ ) l m
let list_map2 { l; m; _ } = List.map2 ( ^ ) l m
let list_fold_right2 { l; m; s; _ } = List.fold_right2 (fun x y a -> x ^ y ^ a) l m s
let list_for_all2 { l; m; _ } = List.for_all2 ( = ) l m
let list_exists2 { l; m; _ } = List.exists2 ( = ) l m
let list_split { l; m; _ } = List.split (List.combine l m)
let list_for_all { l; _ } = List.for_all test l
let list_exists { l; _ } = List.exists test l
let list_mem { l; s; _ } = List.mem s l
let list_find { l; _ } = List.find test l
let list_find_opt { l; _ } = List.find_opt test l
let list_find_mapi { l; _ } = List.find_mapi (fun _ -> some) l
let list_find_map { l; _ } = List.find_map some l
let list_find_index { l; _ } = List.find_index test l
let list_filter { l; _ } = List.filter test l
let list_filteri { l; _ } = List.filteri (fun _ -> test) l
let list_partition { l; _ } = List.partition test l
let list_partition_map { l; _ } = List.partition_map (fun x -> if test x then Either.Left x else Either.Right x) l
let list_assoc { s; pairs; _ } = List.assoc s pairs
let list_assoc_opt { s; pairs; _ } = List.assoc_opt s pairs
let list_mem_assoc { s; pairs; _ } = List.mem_assoc s pairs
let list_remove_assoc { s; pairs; _ } = List.remove_assoc s pairs
let list_sort { l; _ } = List.sort compare l
let list_sort_uniq { pairs; _ } = List.sort_uniq compare pairs
let list_merge { l; m; _ } = List.merge compare l m

let string_concat { l; s; _ } = String.concat s l
let string_make { n; _ } = String.make n 'x'
let string_init { n; _ } = String.init n Char.chr
let string_sub { s; n; _ } = String.sub s n n
let string_split_on_char { s; _ } = String.split_on_char ',' s
let string_starts_with { s; _ } = String.starts_with ~prefix:"a" s
let string_ends_with { s; _ } = String.ends_with ~suffix:"a" s
let string_iter { s; _ } = String.iter print_char s
let string_iteri { s; _ } = String.iteri (fun _ -> print_char) s
let string_map { s; _ } = String.map Char.uppercase_ascii s
let string_mapi { s; _ } = String.mapi (fun _ c -> c) s
let string_fold_left { s; _ } = String.fold_left (fun a c -> c :: a) [] s
let string_fold_right { s; _ } = String.fold_right List.cons s []
let string_for_all { s; _ } = String.for_all (( = ) 'a') s
let string_exists { s; _ } = String.exists (( = ) 'a') s
let string_trim { s; _ } = String.trim s
let string_escaped { s; _ } = String.escaped s
let string_capitalize_ascii { s; _ } = String.capitalize_ascii s
let string_index { s; _ } = String.index s 'a'
let string_rindex_opt { s; _ } = String.rindex_opt s 'a'
let string_index_from { s; n; _ } = String.index_from s n 'a'
let string_rindex_from { s; n; _ } = String.rindex_from s n 'a'
let string_contains { s; _ } = String.contains s 'a'
let string_is_valid_utf_8 { s; _ } = String.is_valid_utf_8 s

let array_make { s; n; _ } = Array.make n s
let array_init { n; _ } = Array.init n string_of_int
let array_make_matrix { n; _ } = Array.make_matrix n n 0
let array_init_matrix { n; _ } = Array.init_matrix n n ( + )
let array_sub { a; n; _ } = Array.sub a n n
let array_append { a; _ } = Array.append a a
let array_concat { a; _ } = Array.concat [ a; a ]
let array_to_list { a; _ } = Array.to_list a
let array_of_list { l; _ } = Array.of_list l
let array_fold_left { a; s; _ } = Array.fold_left ( ^ ) s a
let array_fold_right { a; _ } = Array.fold_right List.cons a []
let array_iter { a; _ } = Array.iter print_string a
let array_iteri { a; _ } = Array.iteri (fun _ -> print_string) a
let array_map { a; _ } = Array.map twice a
let array_mapi { a; _ } = Array.mapi (fun _ -> twice) a
let array_fold_left_map { a; _ } = Array.fold_left_map (fun i x -> (i + 1, x)) 0 a
let array_for_all { a; _ } = Array.for_all test a
let array_mem { a; s; _ } = Array.mem s a
let array_find_opt { a; _ } = Array.find_opt test a
let array_iter2 { a; _ } = Array.iter2 (fun x _ -> print_string x) a a
let array_map2 { a; _ } = Array.map2 ( ^ ) a a
let array_exists2 { a; _ } = Array.exists2 ( = ) a a
let array_split { a; _ } = Array.split (Array.combine a a)

let map_of_list { pairs; _ } = M.of_list pairs
let map_find { s; table; _ } = M.find s table
let map_find_opt { s; table; _ } = M.find_opt s table
let map_mem { s; table; _ } = M.mem s table
let map_add { s; table; _ } = M.add s s table
let map_remove { s; table; _ } = M.remove s table
let map_update { s; table; _ } = M.update s (Option.map twice) table
let map_add_to_list { s; table; _ } = M.add_to_list s s (M.map List.singleton table)
let map_union { table; table2; _ } = M.union (fun _ x y -> Some (x ^ y)) table table2
let map_merge { table; table2; _ } = M.merge (fun _ x _ -> x) table table2
let map_max_binding { table; _ } = M.max_binding table
let map_find_first { table; _ } = M.find_first test table
let map_find_last_opt { table; _ } = M.find_last_opt test table
let map_iter { table; _ } = M.iter (fun _ -> print_string) table
let map_fold { table; _ } = M.fold (fun _ -> List.cons) table []
let map_map { table; _ } = M.map twice table
let map_filter { table; _ } = M.filter (fun _ -> test) table
let map_filter_map { table; _ } = M.filter_map (fun _ -> some) table
let map_partition { table; _ } = M.partition (fun _ -> test) table
let map_split { s; table; _ } = M.split s table
let map_for_all { table; _ } = M.for_all (fun _ -> test) table
let map_equal { table; table2; _ } = M.equal ( = ) table table2
let map_compare { table; table2; _ } = M.compare compare table table2

let set_of_list { l; _ } = S.of_list l
let set_add { s; set; _ } = S.add s set
let set_remove { s; set; _ } = S.remove s set
let set_find { s; set; _ } = S.find s set
let set_elements { set; _ } = S.elements set
let set_union { set; set2; _ } = S.union set set2
let set_inter { set; set2; _ } = S.inter set set2
let set_diff { set; set2; _ } = S.diff set set2
let set_disjoint { set; set2; _ } = S.disjoint set set2
let set_subset { set; set2; _ } = S.subset set set2
let set_map { set; _ } = S.map twice set
let set_filter_map { set; _ } = S.filter_map some set
let set_partition { set; _ } = S.partition test set
let set_split { s; set; _ } = S.split s set
let set_min_elt { set; _ } = S.min_elt set
let set_equal { set; set2; _ } = S.equal set set2

let for_loops { n; _ } = for i = 1 to n do for j = i downto 1 do print_int j done done
let array_order { a; l; _ } = (a = Array.of_list l, compare a (Array.of_list l))
let printf { n; s; _ } = Printf.sprintf "%*d %-*s %S %.2f" n n n s s (float n)
let printexc { s; _ } = Printexc.to_string (Failure s)
let json_member { s; json; _ } = Json.member s json
let json_order { s; json; _ } = Json.parse s = Ok json
let json_round_trip { l; _ } : (string list, string) result = Json.decode (Json.encode l)
let grid_rounds { l; n; _ } = List.fold_left (fun g _ -> Array.map (Array.map succ) g) (Array.make_matrix n n 0) l

let flow_map { l; n; _ } = Flow.map ~limit:n twice l
let flow_both { s; l; _ } = let a, b = Flow.both (fun () -> twice s) (fun () -> List.map twice l) in String.concat a b
let flow_race { s; _ } = twice (Flow.race (fun () -> s) (fun () -> twice s))
let flow_timeout { l; n; _ } = Flow.timeout (Time.seconds n) (fun () -> List.map twice l)
let flow_protect { s; l; _ } = Flow.protect ~finally:(fun () -> List.iter print_string l) (fun () -> twice s)
let flow_commit { s; l; _ } = Flow.on_undo (fun () -> List.iter print_string l); Flow.commit (fun () -> twice s)
let flow_permit { s; n; _ } = Flow.with_permit ~name:s ~key:s ~limit:n (fun () -> twice s)
let flow_requests { n; l; _ } = Flow.sleep_until (Flow.now ()); Flow.status l; (Flow.random n, twice (Flow.id ()))
let flow_restart input : int = Flow.restart { input with s = twice input.s }
let decimal_sum { l; _ } = Decimal.to_string (List.fold_left (fun sum s -> Decimal.(sum + of_string s * sum)) Decimal.zero l)
let decimal_sort { l; n; _ } = List.sort compare (List.map (fun s -> Decimal.(round ~places:n Up (of_string s))) l)
let time_dates { s; l; n; _ } = List.map (fun t -> Time.(to_string (at ~zone:s (add_months (date ~zone:s (of_string t)) n) ~hour:n ~minute:0))) l
let regex_matches { s; l; _ } = List.filter (fun pattern -> Regex.matches pattern s) l
let regex_find { s; _ } = Option.map (List.map twice) (Regex.find s s)
let regex_split { s; l; _ } = List.map (fun text -> List.map twice (Regex.split s text)) l
let regex_replace { s; _ } = twice (Regex.replace " +" ~by:s s)
let http_request { s; l; n; _ } = List.map (fun url -> twice (Http.request ~body:s ~retry:n s url).body) l
