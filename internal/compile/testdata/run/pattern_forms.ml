let classify = function
  | ('a' | 'e' | 'i' | 'o' | 'u'), _ -> "vowel"
  | ('a' .. 'z' as c), n when n > Char.code c -> "big"
  | _, (-1 | 0 | +1) -> "small"
  | (_ : char * int) -> "other"
let f = function (Some (0 as n), _) | (_, Some n) -> n | (Some _ | None), None -> -1
let g = function "a" | "b" -> 1 | "" -> 0 | _ -> 2
let h = function 0. -> "zero" | -1.5 -> "neg" | _ -> "x"
let k = function (::) (x, _) -> x | [] -> 0
let () = List.iter (fun p -> print_string (classify p)) [ 'a', 0; 'b', 999; 'B', -1; 'c', 5 ]; print_int (f (Some 0, Some 4)); print_int (f (Some 1, Some 4)); print_int (g ""); print_string (h (-0.)); print_int (k ((::) (1, [])))
