open Show
open Printf

let () =
  printf "[%d] [%i] [%u] [%5d] [%-5d] [%05d] [%+d] [% d] [%.3d] [%#d]\n" 1 (-2) 3 4 5 (-6) 7 8 9 1234567;
  printf "[%x] [%X] [%#x] [%#06x] [%o] [%#o]\n" 255 255 255 255 8 8;
  printf "[%f] [%.2f] [%.0f] [%8.3f] [%-8.1f] [%08.2f] [%+.1f]\n" 1.5 2.675 0.5 3.14159 2. (-1.5) 1.;
  printf "[%e] [%.1E] [%g] [%g] [%G] [%.3g] [%F] [%F] [%h] [%H]\n" 1234.5 0.00012 1e5 1e6 1e-10 1234.5 2. 1e20 0.1 255.5;
  printf "[%f] [%e] [%g] [%F] [%F] [%5f]\n" infinity neg_infinity nan infinity neg_infinity nan;
  printf "[%s] [%5s] [%-5s] [%2s] [%S] [%8S]\n" "a" "b" "c" "long" "q\"\n\xff" "r";
  printf "[%c] [%C] [%C] [%C] [%b] [%B] [%6b]\n" 'a' 'b' '\'' '"' true false true;
  printf "[%*d] [%*d] [%-*d] [%*s] [%*s] [%.*f] [%*.*f]\n" 4 1 (-4) 2 4 3 3 "a" (-3) "b" 1 2.25 7 2 1.;
  printf "100%% done%!\n";
  eprintf "to %s\n" "standard error";
  case "sprintf" strings (fun () -> List.map (sprintf "%s-%02d" "n") [ 1; 10 ]);
  case "ksprintf" int (fun () -> ksprintf String.length "%d%s" 10 "abc");
  case "ksprintf that raises" unit (fun () -> ksprintf failwith "code %d" 7)
