(* The left side of each law is called on random arguments, in the kernel and on the machine. *)
type shape = Dot | Box of { w : int; h : int } | Group of string * shape list
type node = { label : int; kids : node list }
type nat = Z | S of nat

let rec area = function
  | Dot -> 0
  | Box { w; h } -> w * h
  | Group (name, parts) -> List.fold_left (fun total part -> total + area part) (String.length name) parts
let rec labels n = n.label :: List.concat_map labels n.kids
let rec even = function Z -> true | S n -> odd n
and odd = function Z -> false | S n -> even n
let rec alternate = function a :: _ :: rest -> a :: alternate rest | rest -> rest
let divisions a b = if b = 0 then (0, 0) else (a / b, a mod b)
let classify n s = match (n, s) with (0 | 1), "" -> "small" | n, _ when n < 0 -> s ^ "-" | _, ("a" | "b") -> "letter" | _ -> s
module M = Map.Make (String)
let looked_up k entries = let m = M.remove "a" (M.of_list entries) in (M.find_opt k m, M.mem k m, M.cardinal m)
let table = [ ("a", 1); ("b", -2) ]
let scaled k xs = List.map (fun f -> f 3) (List.map (fun x -> if x > 0 then fun y -> (x * y) + k else ( - ) x) xs)
let stages x =
  let x = if x > 1 then (x * 3) - (x / 2) + (x mod 2) else x + x + x - 7 in
  let x = if x > 4 then (x * 3) - (x / 2) + (x mod 2) else x + x + x - 7 in
  let x = if x > 9 then (x * 3) - (x / 2) + (x mod 2) else x + x + x - 7 in
  x - (x / 3)

let[@law] areas s = area s = 0
let[@law] walk n = labels n = []
let[@law] parity n = (even n, odd n) = (true, true)
let[@law] every_other (xs : string list) = alternate xs = []
let[@law] divide a b = divisions a b = (0, 0)
let[@law] patterns n s = classify n s = ""
let[@law] look_up k = List.assoc_opt k table = None
let[@law] closures k xs = scaled k xs = []
let[@law] shared x = stages x = 0
let[@law] order (a : shape) b = (compare a b, a = b, a < b) = (0, true, true)
let[@law] scalars (s : string) t (p : bool) q = (compare s t, s <= t, p < q, compare p q, List.mem s [ t ]) = (0, true, true, 0, true)
let[@law] library xs n = (List.rev xs, List.filteri (fun i x -> i < x) xs, List.partition (( < ) n) xs) = ([], [], ([], []))
let[@law] maps k (entries : (string * int) list) = looked_up k entries = (None, true, 0)
let[@law] sorts (xs : (int * bool) list) = (List.sort (fun (a, _) (b, _) -> compare b a) xs, List.split xs, List.length xs) = ([], ([], []), 0)
let[@law] pieces s t = (String.starts_with ~prefix:s (t ^ s), String.ends_with ~suffix:s (s ^ t), String.concat s [ t; s; t ]) = (true, true, "")
let[@law] arrays (a : int array) b = (Array.append a [| 1; 2 |], Array.length a, a = b, Array.map succ a) = (a, 0, true, a)
let[@law] items a i = ((if i >= 0 && i < Array.length a then a.(i) else 0), Array.fold_left ( - ) i a, Array.for_all (( < ) i) a) = (0, 0, true)
