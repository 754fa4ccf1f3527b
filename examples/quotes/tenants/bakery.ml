(* The thirteenth of anything is free. Bread does not travel. *)

type item = { cents : int; quantity : int }
type order = { country : string; items : item list }
type answer = Price of { total : int; discount : int } | Refused of string

let sum f order = List.fold_left (fun total item -> total + f item) 0 order.items

let quote order =
  if order.country <> "DE" then Refused "we deliver within Germany only"
  else
    let discount = sum (fun item -> item.quantity / 13 * item.cents) order in
    Price { total = sum (fun item -> item.quantity * item.cents) order - discount; discount }
