(* A pricing rule, with claims about it that hold for every order.

     tarry run pricing.ml '"Gold"' '[{"sku": "tea", "cents": 450, "count": 30}]'
     tarry prove pricing.ml *)

type tier = Basic | Silver | Gold
type line = { sku : string; cents : int; count : int }
type quote = { subtotal : int; discount : int; shipping : int; total : int }

let discount tier subtotal =
  if subtotal < 20_00 then 0 else match tier with Basic -> 0 | Silver -> subtotal / 20 | Gold -> subtotal / 10

let shipping subtotal = if subtotal >= 100_00 then 0 else 6_00

let price tier subtotal =
  let discount = discount tier subtotal and shipping = shipping subtotal in
  { subtotal; discount; shipping; total = subtotal - discount + shipping }

let main tier lines = price tier (List.fold_left (fun sum line -> sum + (line.cents * line.count)) 0 lines)

let[@law] nobody_is_paid_to_order tier subtotal = if subtotal >= 0 then (price tier subtotal).total >= 0 else true
let[@law] gold_is_never_worse tier subtotal = (price Gold subtotal).total <= (price tier subtotal).total
let[@test] a_large_order_ships_free () = (main Gold [ { sku = "tea"; cents = 4_50; count = 30 } ]).total = 121_50
