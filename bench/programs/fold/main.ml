let main rounds =
  let items = List.init 10_000 (fun i -> i) in
  let rec go round total =
    if round = rounds then total
    else go (round + 1) (items |> List.map (fun x -> x * 2 + round) |> List.fold_left (fun sum x -> sum + x) total)
  in
  go 0 0
