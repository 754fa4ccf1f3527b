open Show

let () =
  case "matches" bools (fun () ->
      Regex.[ matches "b+" "abbc"; matches "^b" "ab"; matches "(?i)É" "é"; matches "" ""; matches "a$" "a\n" ]);
  case "no backtracking" bool (fun () -> Regex.matches "^(a+)+$" (String.make 50_000 'a' ^ "!"));
  case "find" (list (option strings)) (fun () ->
      Regex.[ find {|(\w+)@(\w+)|} "to ann@example now"; find "(a)|(b)" "b"; find "x*" "abc"; find "x" "abc" ]);
  case "split" (list strings) (fun () -> Regex.[ split ",+" ",a,,b,"; split "," ""; split "" "hé"; split {|\b|} "a b" ]);
  case "replace" strings (fun () ->
      Regex.[ replace "o" ~by:"0" "foo"; replace "^a" ~by:"" "aaa"; replace "(?m)^" ~by:"> " "a\nb"; replace "(b)" ~by:"$1" "abc" ]);
  List.iter
    (fun pattern -> case "refused" bool (fun () -> Regex.matches pattern ""))
    [ "(a"; {|(a)\1|}; "(?=a)"; "a{1001}"; "\xff"; String.make 5000 'a'; String.concat "" (List.init 11 (fun _ -> "a{999}")) ];
  case "refused by find" (option strings) (fun () -> Regex.find "*" "");
  case "quadratic" strings (fun () -> Regex.split "a*b|a" (String.make 5000 'a'))
