(* Maps and sets whose order is not that of compare, and whose equal keys can be told apart. *)

open Show

module Caseless = struct
  type t = string

  let compare a b = String.compare (String.lowercase_ascii b) (String.lowercase_ascii a)
end

module M = Map.Make (Caseless)
module S = Set.Make (Caseless)

let entries m = list (pair string int) (M.bindings m)
let elements s = strings (S.elements s)
let m = M.of_list [ ("a", 1); ("B", 2); ("A", 3); ("c", 4) ]
let s = S.of_list [ "a"; "B"; "c" ]

let () =
  case "of_list keeps the last key" entries (fun () -> m);
  case "add replaces a key" entries (fun () -> M.add "b" 9 m);
  case "update replaces a key" entries (fun () -> M.update "C" (Option.map succ) m);
  case "add keeps an element" elements (fun () -> S.add "b" s);
  case "find gives the set's own" string (fun () -> S.find "b" s);
  case "inter takes from the first" elements (fun () -> S.inter s (S.of_list [ "A"; "b" ]));
  case "equal" bool (fun () -> S.equal s (S.map String.uppercase_ascii s))

module N = Set.Make (Int)

(* A scan lists a large set in stretches, whose ends must not show. *)
let () =
  let upto n = N.of_list (List.init n Fun.id) and ends = [ 0; 31; 32; 33; 2047; 2048; 2049 ] in
  let large = upto 2050 in
  case "exists at each end" bool (fun () -> List.for_all (fun i -> N.exists (( = ) i) large) ends);
  case "for_all at each end" bool (fun () -> List.exists (fun i -> N.for_all (( <> ) i) large) ends);
  case "compare by length" bool (fun () ->
      List.for_all (fun i -> List.for_all (fun j -> N.compare (upto i) (upto j) = compare i j) ends) ends);
  case "compare by element" bool (fun () -> List.for_all (fun i -> N.compare (N.remove i large) large > 0 = (i < 2049)) ends)
