(* An interpreter for a small imperative language. It cannot be certified, since it runs any loop. Specialised to a
   program it is that program's compiler, and the result is certified if the program's own loops are:

     tarry specialize while.ml --static program=@sum_odd.json *)

module Store = Map.Make (String)

type expr = Num of int | Var of string | Add of expr * expr | Sub of expr * expr | Mod of expr * expr

type statement =
  | Let of string * expr
  | Do of statement list
  | If_positive of expr * statement * statement
  | While_positive of expr * statement

type program = { locals : string list; body : statement; result : expr }

let rec eval store = function
  | Num n -> n
  | Var name -> Store.find name store
  | Add (a, b) -> eval store a + eval store b
  | Sub (a, b) -> eval store a - eval store b
  | Mod (a, b) -> eval store a mod eval store b

let rec run store statement =
  match statement with
  | Let (name, e) -> Store.add name (eval store e) store
  | Do statements -> List.fold_left run store statements
  | If_positive (e, yes, no) -> if eval store e > 0 then run store yes else run store no
  | While_positive (e, body) -> if eval store e > 0 then run (run store body) statement else store

let main program input =
  let store = List.fold_left (fun store name -> Store.add name 0 store) (Store.singleton "input" input) program.locals in
  eval (run store program.body) program.result
