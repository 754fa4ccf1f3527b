type 'a parser = Parser of (char list -> ('a * char list) option)
let run (Parser p) = p
let return x = Parser (fun s -> Some (x, s))
let ( >>= ) p f = Parser (fun s -> match run p s with None -> None | Some (x, r) -> run (f x) r)
let ( let* ) = ( >>= )
let ( let+ ) p f = p >>= fun x -> return (f x)
let ( and+ ) a b = let* x = a in let+ y = b in (x, y)
let ( <|> ) a b = Parser (fun s -> match run a s with None -> run b s | r -> r)
let ( *> ) a b = a >>= fun _ -> b
let ( <* ) a b = let+ x = a and+ _ = b in x
let sat f = Parser (function c :: r when f c -> Some (c, r) | _ -> None)
let char c = sat (Char.equal c)
let rec many p = Parser (fun s -> run ((let* x = p in let+ xs = many p in x :: xs) <|> return []) s)
let number = let+ d = sat (function '0' .. '9' -> true | _ -> false) and+ ds = many (sat (fun c -> c >= '0' && c <= '9')) in
  List.fold_left (fun n c -> n * 10 + Char.code c - 48) 0 (d :: ds)
let chain p op = let rec go x = (let* f = op in let* y = p in go (f x y)) <|> return x in p >>= go
let rec expr () = chain (term ()) (char '+' *> return ( + ) <|> char '-' *> return ( - ))
and term () = chain (Parser (fun s -> run (atom ()) s)) (char '*' *> return ( * ))
and atom () = number <|> (char '(' *> expr () <* char ')')
let () = match run (expr ()) (List.init 13 (String.get "2*(3+40)-5*11")) with Some (n, _) -> print_int n | None -> print_string "no"
