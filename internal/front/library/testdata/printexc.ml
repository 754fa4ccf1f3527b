open Show

type colour = Red | Mixed of int | Blue

exception Plain
exception Scalars of int * float * bool * char * unit
exception Text of string
exception Boxed of (int * int) * int list * string option * exn
exception Constants of colour * colour * int list * int option
exception Named of { code : int; why : string }

let () =
  List.iter
    (fun e -> print_endline (Printexc.to_string e))
    [
      Plain; Scalars (-1, 2., true, 'a', ()); Text "a \"b\"\n"; Boxed ((1, 2), [ 1 ], Some "x", Plain);
      Constants (Blue, Mixed 1, [], None); Named { code = 4; why = "gone" }; Not_found; Failure "f"; Invalid_argument "i";
      Division_by_zero; Exit; End_of_file; Stack_overflow; Out_of_memory; Assert_failure ("a.ml", 1, 2);
      Match_failure ("a.ml", 1, 2); Fun.Finally_raised Exit;
    ];
  case "to_string_default" Fun.id (fun () -> Printexc.to_string_default (Failure "f"))
