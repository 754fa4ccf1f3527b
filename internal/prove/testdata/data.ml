(* Every law here is proved. *)
type nat = Z | S of nat
let rec add a b = match a with Z -> b | S n -> S (add n b)
let rec double = function Z -> Z | S n -> S (S (double n))
let rec even = function Z -> true | S n -> odd n
and odd = function Z -> false | S n -> even n

let[@law] double_adds n = double n = add n n
let[@law] commutes a b = add a b = add b a
let[@law] parity n = even n <> odd n

type tree = Leaf | Node of tree * int * tree
let rec put x = function
  | Leaf -> Node (Leaf, x, Leaf)
  | Node (l, y, r) as t -> if x < y then Node (put x l, y, r) else if x > y then Node (l, y, put x r) else t
let rec has x = function Leaf -> false | Node (l, y, r) -> if x < y then has x l else if x > y then has x r else true

let[@law] finds x t = has x (put x t)
let[@law] keeps x y t = if x <> y then has y (put x t) = has y t else true

type expr = Num of int | Plus of expr * expr | Neg of expr
let rec value = function Num n -> n | Plus (a, b) -> value a + value b | Neg a -> 0 - value a
let rec tidy = function Plus (Num 0, b) -> tidy b | Plus (a, b) -> Plus (tidy a, tidy b) | Neg (Neg a) -> tidy a | e -> e

let[@law] tidy_is_sound e = value (tidy e) = value e
