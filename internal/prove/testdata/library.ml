module M = Map.Make (String)

type item = { name : string; price : Decimal.t }

let by_price items = List.sort (fun a b -> Decimal.compare a.price b.price) items
let total items = List.fold_left (fun sum item -> Decimal.(sum + item.price)) Decimal.zero items
let rec total_from sum = function [] -> sum | item :: rest -> total_from Decimal.(sum + item.price) rest
let rec glue = function [] -> "" | s :: rest -> s ^ glue rest
let file id n = Printf.sprintf "ORD-%s-%d.pdf" id n

let[@law] nothing_to_sort () = by_price [] = []
let[@law] one_to_sort x = by_price [ x ] = [ x ]
let[@law] same_total items = total items = total_from Decimal.zero items
let[@law] dearer (a : Decimal.t) b = (if a < b then b else a) >= a
let[@law] no_weights (xs : (float * int) list) = if xs = [] then List.length xs = 0 else true

let[@law] regrouped a b = (a ^ "x") ^ "y" ^ b = a ^ "xy" ^ b ^ ""
let[@law] glued xs ys = glue (xs @ ys) = glue xs ^ glue ys
let[@law] never_empty a = "id-" ^ a <> ""
let[@law] has_length a = if a <> "" then String.length a > 0 else true
let[@law] distinct_ids a b = if "id-" ^ a = "id-" ^ b then a = b else true
let[@law] named id n = String.starts_with ~prefix:"ORD" (file id n) && String.ends_with ~suffix:".pdf" (file id n)
let[@law] front a b = String.sub (a ^ b) 0 (String.length a) = a
let[@law] separated a b = String.concat "," [ a; b ] = a ^ "," ^ b

let[@law] one_binding k (v : int) = M.bindings (M.singleton k v) = [ (k, v) ]
let[@law] listed k (m : int M.t) = List.assoc_opt k (M.bindings m) = M.find_opt k m

let[@law] round_trip (xs : int list) = Array.to_list (Array.of_list xs) = xs
let[@law] mapped (a : int array) = Array.length (Array.map (fun x -> x + 1) a) = Array.length a
let[@law] made n = if n >= 0 && n < 50 then Array.length (Array.make n 0) = n else true
let[@law] appended (a : int array) b = Array.length (Array.append a b) = Array.length a + Array.length b
let[@law] in_table i = if i >= 0 && i < 3 then [| 1; 2; 3 |].(i) > 0 else true
let[@law] counted (a : int array) = Array.fold_left (fun n _ -> n + 1) 0 a = Array.length a
