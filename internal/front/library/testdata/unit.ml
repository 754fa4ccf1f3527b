open Show

let () =
  case "equal" bool (fun () -> Unit.equal () ());
  case "compare" int (fun () -> Unit.compare () ());
  case "to_string" string (fun () -> Unit.to_string ())
