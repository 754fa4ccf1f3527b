(* A small language that is given its meaning by a compositional map into λ-terms. That is all its compiler needs:

     tarry run arithmetic.ml @area.json > area.lam
     tarry lambda compile --loops area.lam > area.lll
     tarry lambda run area.lll 6 7 *)

type expr =
  | X
  | Y
  | Zero
  | Next of expr
  | Add of expr * expr
  | Times of expr * expr
  | If_zero of expr * expr * expr

(* Each expression means a Church numeral: a function that applies s so many times to z. *)
let rec meaning = function
  | X -> print_string "x"
  | Y -> print_string "y"
  | Zero -> print_string {|(\s z.z)|}
  | Next n -> print_string {|(\s z.s (|}; meaning n; print_string " s z))"
  | Add (a, b) -> print_string {|(\s z.|}; meaning a; print_string " s ("; meaning b; print_string " s z))"
  | Times (a, b) -> print_string {|(\s z.|}; meaning a; print_string " ("; meaning b; print_string " s) z)"
  | If_zero (n, yes, no) ->
      print_string {|(\s z.|}; meaning n;
      print_string {| (\a.|}; meaning no; print_string " s z) (";
      meaning yes; print_string " s z))"

let main program = print_string {|\x y.|}; meaning program; print_newline ()
