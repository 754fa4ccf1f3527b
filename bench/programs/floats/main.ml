(* Pi, to nine places, as the area under 4 / (1 + x^2). *)
let main n =
  let width = 1.0 /. float_of_int n in
  let rec go i x area = if i >= n then area else go (i + 1) (x +. width) (area +. 4.0 /. (1.0 +. x *. x)) in
  int_of_float (go 0 (width /. 2.0) 0.0 *. width *. 1e9)
