let main n =
  List.init n (fun i -> "item" ^ string_of_int i)
  |> String.concat ","
  |> String.split_on_char ','
  |> List.fold_left (fun total piece -> total + String.length piece) 0
