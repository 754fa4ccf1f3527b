let rec safe column distance = function
  | [] -> true
  | queen :: rest ->
    queen <> column && queen <> column + distance && queen <> column - distance && safe column (distance + 1) rest

let main n =
  let rec place row queens = if row = n then 1 else across row queens 0 0
  and across row queens column total =
    if column = n then total
    else across row queens (column + 1) (if safe column 1 queens then total + place (row + 1) (column :: queens) else total)
  in
  place 0 []
