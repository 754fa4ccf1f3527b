open Show
open Char

let () =
  case "code" ints (fun () -> List.map code [ '\000'; 'a'; '\255' ]);
  case "chr" (list char) (fun () -> [ chr 0; chr 255; unsafe_chr 97 ]);
  case "chr 256" char (fun () -> chr 256);
  case "chr -1" char (fun () -> chr (-1));
  case "escaped" (list Fun.id) (fun () -> List.map escaped [ 'a'; '\''; '"'; '\\'; '\n'; '\b'; ' '; '\127' ]);
  case "lowercase_ascii" string (fun () -> String.map lowercase_ascii "@AZ[a\xc9");
  case "uppercase_ascii" string (fun () -> String.map uppercase_ascii "`az{A\xe9");
  case "equal" bools (fun () -> [ equal 'a' 'a'; equal 'a' 'b' ]);
  case "compare" ints (fun () -> List.map (compare '\128') [ '\127'; '\128'; '\129' ])
