let line items = print_endline (String.concat " " items)

let digit = function
  | 0 -> "zero" | 1 | 2 | 3 -> "few" | 7 -> "lucky" | -5 -> "minus" | 100 | 200 | 300 -> "round"
  | n when n > 1000 -> "huge"
  | _ -> "other"
let () = line (List.map digit [ -6; -5; 0; 2; 4; 7; 150; 200; 300; 1001 ])

let word = function "" -> 0 | "a" -> 1 | "ab" -> 2 | "b" -> 3 | "c" | "d" -> 4 | "zz" -> 5 | _ -> 9
let () = line (List.map (fun s -> string_of_int (word s)) [ ""; "a"; "aa"; "ab"; "b"; "d"; "z"; "zz" ])

let ranges = function 'm', _ -> 1 | 'a' .. 'p', true -> 2 | 'k' .. 'z', _ -> 3 | '\000' .. '\255', _ -> 4
let () =
  line (List.concat_map (fun c -> List.map (fun b -> string_of_int (ranges (c, b))) [ true; false ]) [ 'a'; 'k'; 'm'; 'q'; '\255' ])

let floats = function 0. -> "zero" | 1.5 -> "half" | _ -> "other"
let () = line (List.map floats [ -0.; 1.5; nan; 2. ] @ [ (match nan with 0. -> "zero" | _ -> "nan") ])

(* A guard is tried with the first alternative that fits, and no other. *)
let guarded = function (Some n, _ | _, Some n) when n > 0 -> n | _ -> -1
let () = line (List.map (fun p -> string_of_int (guarded p)) [ (Some 0, Some 5); (None, Some 5); (Some 2, Some 5) ])

let anything = function (_ | 1), 2 -> "a" | (3 | _), _ -> "b"
let () = line (List.map anything [ (1, 2); (5, 2); (3, 3); (4, 4) ])

(* Each row tests other fields, which a plain decision tree would pay for exponentially. *)
let rule = function
  | true, true, _, _, _, _, _, _, _, _, _, _ -> 1
  | _, _, true, true, _, _, _, _, _, _, _, _ -> 2
  | _, _, _, _, true, true, _, _, _, _, _, _ -> 3
  | _, _, _, _, _, _, true, true, _, _, _, _ -> 4
  | _, _, _, _, _, _, _, _, true, true, _, _ -> 5
  | _, _, _, _, _, _, _, _, _, _, true, true -> 6
  | _ -> 0
let () =
  let total = List.fold_left (fun sum n ->
      let b i = (n lsr i) land 1 = 1 in
      (sum * 7 + rule (b 0, b 1, b 2, b 3, b 4, b 5, b 6, b 7, b 8, b 9, b 10, b 11)) mod 1_000_003)
    0 (List.init 4096 Fun.id) in
  Printf.printf "%d\n" total

type wrapped = Wrap of int * string
let (Wrap (number, text)) = Wrap (4, "four")
let () =
  let (Ok (a, b) | Error (b, a)) = if number > 3 then Error (1, 2) else Ok (1, 2) in
  Printf.printf "%s %d %d\n" text a b

let arrays = function [| [| x |]; [||] |] -> x | [| _; [| y; z |] |] -> y + z | [||] -> 0 | _ -> -1
let () = line (List.map (fun a -> string_of_int (arrays a)) [ [| [| 4 |]; [||] |]; [| [| 4 |]; [| 1; 2 |] |]; [||]; [| [||] |] ])
