let main n =
  let rec go i sum = if i >= n then sum else go (i + 1) ((sum + i * 3) mod 1_000_003) in
  go 0 0
