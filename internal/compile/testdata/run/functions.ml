(* Known functions, stored functions, and the passage from one to the other. *)
let show n = Printf.printf "%d\n" n
let compose f g x = f (g x)
let add a b = a + b
let inc = add 1
let inc8 = let two = compose inc inc in let four = compose two two in compose four four
let () = show (inc8 0)

(* A chain too deep to keep known. *)
let () =
  let f1 = compose inc inc in
  let f2 = compose f1 f1 in
  let f3 = compose f2 f2 in
  let f4 = compose f3 f3 in
  show (compose f4 f4 0)

(* Too few and too many arguments for a function that is not known. *)
let pick n = if n = 0 then add else if n = 1 then fun a -> (print_string "half "; fun b -> a * b) else ( - )
let () = List.iter (fun n -> let half = pick n 10 in show (half 3); show (pick n 7 2)) [ 0; 1; 2 ]

(* Local functions reach their variables through one another. *)
let walk limit step =
  let over n = n > limit in
  let rec up n = if over n then 0 else 1 + down (n + step)
  and down n = if over n then 0 else List.fold_left (fun sum k -> sum + up (n + k)) 1 [ 1; 2 ] in
  up 0
let () = show (walk 6 1)

(* Continuations that wrap one another in every order. *)
type expr = Leaf of int | Plus of expr * expr | Negate of expr
let rec eval e k =
  match e with
  | Leaf n -> k n
  | Negate e -> eval e (fun n -> k (-n))
  | Plus (a, b) -> eval a (fun x -> eval b (fun y -> k (x + y)))
let () = eval (Plus (Negate (Plus (Leaf 1, Leaf 2)), Negate (Negate (Leaf 10)))) show

(* Functions in arrays, maps, options and exceptions' handlers. *)
module Names = Map.Make (String)
let table = Names.(empty |> add "inc" inc |> add "double" (fun n -> 2 * n))
let () =
  Names.iter (fun name f -> Printf.printf "%s %d\n" name (f 20)) table;
  Array.iter (fun f -> show (f 5)) [| inc; Names.find "double" table; (try Names.find "no" table with Not_found -> abs) |];
  show (Option.fold ~none:0 ~some:(fun f -> f 1) (Names.find_opt "inc" table))

(* Top-level values that hold functions, and mention one another. *)
let all rules n = List.for_all (fun rule -> rule n) rules
let small = all [ (fun n -> n > 0); (fun n -> n < 10) ]
let checks = [ small; (fun n -> not (small (n * 5))) ]
let () = List.iter (fun n -> Printf.printf "%b " (all checks n)) [ 1; 3; 30 ]; print_newline ()

(* An early value shares a call of unknown functions with code that reads a later one. *)
let run_all steps = List.fold_left (fun n step -> step n) 0 steps
let early = run_all [ inc; inc ]
let later = List.length [ early; early; early ]
let () = show (run_all [ inc; (fun n -> n + later + early) ])
