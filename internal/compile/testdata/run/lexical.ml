let () =
  print_int (- 2 * 3 + - 4); print_int (1 lsl 3 lor 1 land 3); print_int (~-5 mod 3); print_int (-7 / 2); print_int (-8 asr 1); print_int (lnot 5);
  print_float (-. 2. ** 2.); print_float (2. ** 3. ** 2.); print_int 0x1F; print_int 0b101; print_int 0o17; print_int 1_000; print_float 1e-3; print_float 0x1p4; print_float 1_0.5;
  print_string "\065\x41\o101\u{e9}\
     cont\n"; print_string {|raw \n "q"|}; print_string {id|a|}b|id}; print_char '\''; print_char '\\'; print_char '"';
  (* nested (* comment "*)" *) '"' *)
  if true then if false then print_string "a" else print_string "b"; print_string "c";
  let a, b = 1, if true then 2 else 3 in print_int (a + b);
  print_string (string_of_float 100. ^ string_of_float 0.1 ^ string_of_float 1e100 ^ string_of_float nan ^ string_of_float infinity);
  begin end; for i = 3 downto 1 do print_int i done; for _ = 1 to 2 do print_char 'x' done; for _i = 1 to 0 do assert false done
