let f ?(sep = ", ") ?prefix ~items () = Option.value prefix ~default:"" ^ String.concat sep items
let g = f ~items:[ "a"; "b" ]
let range ?(step = 1) ~from ~until = fun () -> List.init ((until - from) / step) (fun i -> from + i * step)
let apply ~f x = f x
let fwd ?sep items = f ?sep ~items ()
let h ~x:(a, b) ~(y : int) ?z:(w : int = 3) () = a + b + y + w
let () = print_endline (g ()); print_endline (g ~prefix:">" ~sep:"|" ()); print_endline (fwd ~sep:"-" [ "x"; "y" ]);
  List.iter print_int (range ~until:10 ~from:2 ~step:3 ()); print_int (apply 3 ~f:succ);
  print_int (h ~y:1 ~x:(2, 3) ()); List.iter print_endline (List.map fwd [ [ "p"; "q" ] ])
let sub ~a ~b = a - b
let () = print_int (sub 5 3)
