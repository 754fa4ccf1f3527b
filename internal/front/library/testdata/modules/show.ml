(* What every test opens. A case prints its name, whatever its functions trace, and its result or exception. *)

let case name show thunk =
  print_string (name ^ ": ");
  print_endline (match thunk () with result -> show result | exception e -> "raises " ^ Printexc.to_string e)

let int = string_of_int
let bool = string_of_bool
let unit () = "()"
let char c = Printf.sprintf "%C" c
let string s = Printf.sprintf "%S" s
let real x = if x <> x then "nan" else string_of_float x
let list show items = "[" ^ String.concat "; " (List.map show items) ^ "]"
let array show items = "[|" ^ String.concat "; " (List.map show (Array.to_list items)) ^ "|]"
let option show = function None -> "None" | Some x -> "Some " ^ show x
let pair first second (a, b) = "(" ^ first a ^ ", " ^ second b ^ ")"
let ints = list int
let bools = list bool
let reals = list real
let strings = list string

(* Prints a number on its way through, to show the order of calls. *)
let seen n = Printf.printf "<%d>" n; n
let note n = ignore (seen n)
let even n = seen n mod 2 = 0
