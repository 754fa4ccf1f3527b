(* A coupon takes its share off everything but gift cards. Prices are net, so tax is added. *)

type item = { sku : string; cents : int; quantity : int }
type order = { country : string; coupon : string option; items : item list }
type answer = Price of { total : int; discount : int } | Refused of string

external vat_percent : string -> int = "vat_percent" [@@pure]

let coupons = [ ("WELCOME", 5); ("TRADE", 15) ]
let cost items = List.fold_left (fun total item -> total + item.cents * item.quantity) 0 items

let price order percent_off =
  let goods = List.filter (fun item -> not (String.starts_with ~prefix:"gift-" item.sku)) order.items in
  let discount = cost goods * percent_off / 100 in
  let net = cost order.items - discount in
  Price { total = net + net * vat_percent order.country / 100; discount }

let quote order =
  match order.coupon with
  | None -> price order 0
  | Some code ->
    match List.assoc_opt code coupons with
    | Some percent -> price order percent
    | None -> Refused ("there is no coupon " ^ code)
