module Map8 = Map.Make (struct type t = string let compare = compare end)

type pair = { count : int; kind : string [@key "type"] }

external ask : int -> int = "ask" [@@retry 2] [@@backoff "1s"] [@@timeout "1m0s"]

let limit : int =
  (-7)

let rec sum (items : int list) : int =
  begin match items with
  | [] -> limit
  | x :: rest -> x + (sum rest)
  end

let main (items : int list) (table : int Map8.t) (flag : bool) : int =
  let count = ({ count = 3; kind = "k" }).count in
  let odds = ((), true, '\'', (-0.5)) in
  let v = Flow.fork (fun () -> sum items) in
  let join (joined : int) = joined * count in
  begin match ask count with
  | answer -> join answer
  | exception e ->
    if flag then raise e else Map8.find "k" table
  end
