module Outer = struct
  let x = 1
  module Inner = struct type t = A of int | B let x = x + 1 let make n = A n end
  open Inner
  let y = match make x with A n -> n | B -> 0
  include struct let z = 9 end
  open struct let hidden = 4 end
  let w = hidden
end
module I = Outer.Inner
module List = struct include List let sum = fold_left ( + ) 0 end
let f = function I.(A 1 | B) -> 1 | I.A _ -> 2
let () = print_int (List.sum Outer.[ x; y; z; w; Inner.x ] + f (I.make 1) + Stdlib.List.length [ 1 ] + Stdlib.( + ) 1 2);
  let module S = Set.Make (Char) in print_int (S.cardinal (String.fold_right S.add "hello" S.empty))
