external step : int -> int = "step"
external finish : unit -> unit = "finish" [@@signal]

let main count =
  let total = List.fold_left (fun total i -> total + step i) 0 (List.init count Fun.id) in
  finish ();
  total
