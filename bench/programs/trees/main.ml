type tree = Leaf | Node of tree * tree

let rec make depth = if depth = 0 then Node (Leaf, Leaf) else Node (make (depth - 1), make (depth - 1))
let rec count = function Leaf -> 0 | Node (left, right) -> 1 + count left + count right

let main deepest =
  let lasting = make deepest in
  let rec repeat times depth total = if times = 0 then total else repeat (times - 1) depth (total + count (make depth)) in
  let rec deepen depth total =
    if depth > deepest then total else deepen (depth + 4) (repeat (1 lsl (deepest - depth + 4)) depth total)
  in
  let total = deepen 4 0 in
  total + count lasting
