open Show
open String

let traced c = Char.chr (seen (Char.code c) + 1)

let () =
  case "length" ints (fun () -> [ length empty; length "h\xc3\xa9" ]);
  case "get" (list char) (fun () -> [ get "abc" 0; unsafe_get "abc" 1; "abc".[2] ]);
  case "get past the end" char (fun () -> "abc".[3]);
  case "get -1" char (fun () -> get "abc" (-1));
  case "concat" strings (fun () -> List.map (concat ", ") [ []; [ "a" ]; [ ""; "b"; "" ] ]);
  case "cat" string (fun () -> cat "a" "b");
  case "equal" bools (fun () -> [ equal "a" "a"; equal "a" "ab" ]);
  case "compare" ints (fun () -> List.map (compare "ab") [ "ab"; "a"; "b"; "a\xff" ]);
  case "make" strings (fun () -> [ make 0 'x'; make 3 'x' ]);
  case "make -1" string (fun () -> make (-1) 'x');
  case "init" string (fun () -> init 3 (fun i -> Char.chr (97 + seen i)));
  case "init -1" string (fun () -> init (-1) Char.chr);
  case "init, long" bools (fun () ->
      let letter i = Char.chr (i mod 251) in
      List.map (fun n -> init n letter = concat "" (List.init n (fun i -> make 1 (letter i)))) [ 0; 255; 256; 257; 1000 ]);
  List.iter
    (fun (start, n) -> case "sub" string (fun () -> sub "hello" start n))
    [ (1, 3); (5, 0); (0, 5); (3, 3); (-1, 1); (1, -1); (max_int, max_int); (1, max_int) ];
  case "split_on_char" (list strings) (fun () -> List.map (split_on_char ',') [ ""; ","; "a,,b"; "ab" ]);
  case "starts_with" bools (fun () -> List.map (fun prefix -> starts_with ~prefix "ab") [ ""; "a"; "ab"; "b"; "abc" ]);
  case "ends_with" bools (fun () -> List.map (fun suffix -> ends_with ~suffix "ab") [ ""; "a"; "ab"; "b"; "zab" ]);
  List.iter
    (fun s ->
      case "iter" unit (fun () -> iter print_char s);
      case "iteri" unit (fun () -> iteri (fun i c -> note i; print_char c) s);
      case "map" string (fun () -> map traced s);
      case "mapi" string (fun () -> mapi (fun i c -> if even i then c else '_') s);
      case "fold_left" (list char) (fun () -> fold_left (fun acc c -> traced c :: acc) [] s);
      case "fold_right" (list char) (fun () -> fold_right (fun c acc -> traced c :: acc) s []);
      case "for_all" bool (fun () -> for_all (fun c -> traced c < 'c') s);
      case "exists" bool (fun () -> exists (fun c -> traced c = 'c') s))
    [ "abc"; "" ];
  case "trim" strings (fun () -> List.map trim [ ""; " \t\n"; "\r\012 a b\n"; "a"; "\011a\000" ]);
  case "escaped" Fun.id (fun () -> escaped "a\"'\\\n\t\r\b\000\127\xff ~");
  case "case" strings (fun () -> [ uppercase_ascii "az\xe9@["; lowercase_ascii "AZ\xc9`{" ]);
  case "capitalize_ascii" strings (fun () -> List.map capitalize_ascii [ ""; "ab"; "1a" ]);
  case "uncapitalize_ascii" strings (fun () -> List.map uncapitalize_ascii [ ""; "AB" ]);
  List.iter
    (fun s ->
      case "index" int (fun () -> index s '.');
      case "index_opt" (option int) (fun () -> index_opt s '.');
      case "rindex" int (fun () -> rindex s '.');
      case "rindex_opt" (option int) (fun () -> rindex_opt s '.');
      case "contains" bool (fun () -> contains s '.'))
    [ "a.b.c"; "" ];
  List.iter
    (fun i ->
      case "index_from" int (fun () -> index_from "a.b." i '.');
      case "index_from_opt" (option int) (fun () -> index_from_opt "a.b." i '.');
      case "rindex_from" int (fun () -> rindex_from "a.b." i '.');
      case "rindex_from_opt" (option int) (fun () -> rindex_from_opt "a.b." i '.');
      case "contains_from" bool (fun () -> contains_from "a.b." i '.');
      case "rcontains_from" bool (fun () -> rcontains_from "a.b." i '.'))
    [ -2; -1; 0; 2; 3; 4; 5 ];
  case "binary" ints (fun () ->
      List.map (fun read -> read "\x00\xfe\x81" 1) [ get_uint8; get_int8; get_uint16_be; get_uint16_le; get_int16_be; get_int16_le ]);
  case "binary past the end" int (fun () -> get_uint16_le "ab" 1);
  case "is_valid_utf_8" bools (fun () -> List.map is_valid_utf_8 [ ""; "a\xc3\xa9"; "\xe2\x82\xac"; "\xed\x9f\xbf"; "\xf4\x8f\xbf\xbf" ]);
  case "is_valid_utf_8, ill-formed" bools (fun () ->
      List.map is_valid_utf_8
        [ "\x80"; "\xc3"; "\xc3a"; "\xc0\x80"; "\xe0\x9f\xbf"; "\xed\xa0\x80"; "\xf0\x8f\xbf\xbf"; "\xf4\x90\x80\x80"; "\xf1\x80\x80" ])
