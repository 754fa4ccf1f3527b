(* A definition is copied for each type that it is used at. *)
let empty = []
let pair, first = ((fun a b -> (a, b)), fst)
let rev = List.rev
let () =
  Printf.printf "%d %s\n" (first (pair 1 'x')) (first (pair "one" 2.));
  Printf.printf "%d %s\n" (List.hd (rev (1 :: 2 :: empty))) (List.hd (rev ("a" :: "b" :: empty)))

let tagged tag =
  let wrap x = (tag, x) in
  let twice x = (wrap x, wrap (wrap x)) in
  let none = None and ident, konst = ((fun x -> x), fun x _ -> x) in
  (twice 1, twice "s", none = Some 1, none = Some "s", ident 1 + konst 2 "x", ident "i" ^ konst "k" 3)

let () =
  let ((t, one), _), (_, (_, (_, s))), a, b, n, text = tagged 'c' in
  Printf.printf "%c %d %s %b %b %d %s\n" t one s a b n text;
  let ((t, _), _), _, _, _, _, _ = tagged 2.5 in
  Printf.printf "%g\n" t

let rec evens = function [] -> [] | x :: rest -> x :: odds rest
and odds l = let skip = function [] -> [] | _ :: rest -> evens rest in skip l
let () = Printf.printf "%d %s\n" (List.length (evens [ 1; 2; 3 ])) (String.concat "" (odds [ "a"; "b"; "c"; "d" ]))

type 'a box = Box of { item : 'a; count : int } | Nothing
let bump = function Box b -> Box { b with count = b.count + 1 } | Nothing -> Nothing
let count = function Box { count; _ } -> count | Nothing -> 0
let () = Printf.printf "%d %d\n" (count (bump (Box { item = "x"; count = 1 }))) (count (bump (Box { item = 0.; count = 5 })))
