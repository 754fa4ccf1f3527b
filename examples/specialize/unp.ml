(* Normalises an untyped λ-term by traversal. The term is never rewritten: each step adds an item to a history, with
   two pointers back into it. Specialised to a term, the walk over its syntax disappears, and what is left is a
   program over pointers alone, whose size is linear in the term:

     tarry specialize unp.ml --static term=@two_squared.json

   Positions count down from [fuel], so the history is unknown to the specialiser, and 0 means "none". The result is
   the normal form in prefix order, with de Bruijn indices. *)

module History = Map.Make (Int)

type term = Var of int | Lam of term | App of term * term

(* An item cannot hold syntax, so it names an application by number. *)
type node = Index of int | Body of node | Call of int * node

type item = {
  mark : int;  (* an application's number; or, for a λ that is written out, how many were written around it *)
  env : int;  (* the item of the enclosing λ *)
  arg : int;  (* the item of the innermost application that still waits for its function *)
}

type state = { history : item History.t; next : int; output : string list }

exception Out_of_fuel

(* Returns the term less its operands, which are listed apart under their applications' numbers. *)
let rec number (count, operands) = function
  | Var k -> ((count, operands), Index k)
  | Lam body ->
      let found, body = number (count, operands) body in
      (found, Body body)
  | App (f, x) ->
      let found, f = number (count, operands) f in
      let (count, operands), x = number found x in
      ((count + 1, (count, x) :: operands), Call (count, f))

let record item s = if s.next <= 0 then raise Out_of_fuel else { s with history = History.add s.next item s.history; next = s.next - 1 }
let write token s = { s with output = token :: s.output }
let at position s = History.find position s.history
let rec binder k env s = if k <= 0 then at env s else binder (k - 1) (at env s).env s
let rec waiting arg s = if arg = 0 then [] else at arg s :: waiting (at arg s).arg s

let rec step operands node env arg depth s =
  match node with
  | Call (mark, f) -> step operands f env s.next depth (record { mark; env; arg } s)
  | Body body ->
      let here = s.next and s = record { mark = depth; env; arg } s in
      let arg, depth, s = if arg = 0 then (0, depth + 1, write "λ" s) else ((at arg s).arg, depth, s) in
      step operands body here arg depth s
  | Index k -> variable operands (binder k env s) arg depth s

and variable operands lambda arg depth s =
  if lambda.arg <> 0 then resume operands operands (at lambda.arg s) arg depth s
  else
    let calls = waiting arg s in
    let s = List.fold_left (fun s _ -> write "@" s) s calls in
    let s = write (string_of_int (depth - 1 - lambda.mark)) s in
    List.fold_left (fun s call -> resume operands operands call 0 depth s) s calls

(* Goes on at the operand of an application that is known only by its number. *)
and resume operands candidates call arg depth s =
  match candidates with
  | [] -> s
  | (mark, operand) :: rest ->
      if call.mark = mark then step operands operand call.env arg depth s else resume operands rest call arg depth s

let main term fuel =
  let (_, operands), root = number (0, []) term in
  let s = step operands root 0 0 0 { history = History.empty; next = fuel; output = [] } in
  String.concat " " (List.rev s.output)
