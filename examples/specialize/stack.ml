(* A stack machine. For one program, its counter, its stack and its variables all compile away:

     tarry specialize stack.ml --static code=@countdown.json *)

type instruction = Push of int | Load of int | Store of int | Add | Sub | Unless_positive of int | Jump of int | Halt

let store i value = List.mapi (fun j old -> if i = j then value else old)

let rec execute code pc stack variables =
  let next = execute code (pc + 1) in
  match (code.(pc), stack) with
  | Push n, _ -> next (n :: stack) variables
  | Load i, _ -> next (List.nth variables i :: stack) variables
  | Store i, value :: rest -> next rest (store i value variables)
  | Add, b :: a :: rest -> next ((a + b) :: rest) variables
  | Sub, b :: a :: rest -> next ((a - b) :: rest) variables
  | Unless_positive target, n :: rest -> if n > 0 then next rest variables else execute code target rest variables
  | Jump target, _ -> execute code target stack variables
  | Halt, result :: _ -> result
  | _ -> failwith "the stack is too short"

let main code input = execute code 0 [] [ input; 0 ]
