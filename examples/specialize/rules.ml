(* Discounts that a shop keeps as data. For one shop's list, the interpreter compiles away:

     tarry specialize rules.ml --static discounts=@discounts.json *)

type order = { country : string; cents : int; items : int; member : bool }

type test =
  | Member
  | Country of string
  | Cents_over of int
  | Items_over of int
  | Not of test
  | All of test list
  | Any of test list

type cut = Percent of int | Cents of int
type discount = { test : test; [@key "if"] cut : cut }

let rec passes order = function
  | Member -> order.member
  | Country code -> order.country = code
  | Cents_over limit -> order.cents > limit
  | Items_over limit -> order.items > limit
  | Not test -> not (passes order test)
  | All tests -> List.for_all (passes order) tests
  | Any tests -> List.exists (passes order) tests

let take price = function Percent rate -> price - (price * rate / 100) | Cents off -> max 0 (price - off)

let main discounts order =
  List.fold_left (fun price d -> if passes order d.test then take price d.cut else price) order.cents discounts
