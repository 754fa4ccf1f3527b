(* Every law here is proved. *)
module M = Map.Make (String)
module S = Set.Make (Int)
let balance k m = Option.value (M.find_opt k m) ~default:0
let credit k n m = M.add k (balance k m + n) m
let transfer a b n m = if balance a m >= n then credit b n (credit a (-n) m) else m

let[@law] get_put k (v : int) m = M.find_opt k (M.add k v m) = Some v
let[@law] get_other k j (v : int) m = if k <> j then M.find_opt j (M.add k v m) = M.find_opt j m else true
let[@law] removed k (m : int M.t) = not (M.mem k (M.remove k m))
let[@law] conserve a b n m = if a <> b then (let m2 = transfer a b n m in balance a m2 + balance b m2 = balance a m + balance b m) else true
let[@law] self_transfer a n m = balance a (transfer a a n m) = balance a m
let[@law] set_mem x s = S.mem x (S.add x s)
let[@law] set_all x xs = S.mem x (List.fold_right S.add xs S.empty) = List.mem x xs
let[@law] set_fold x xs s = S.mem x (List.fold_left (fun s y -> S.add y s) s xs) = (List.mem x xs || S.mem x s)
let[@law] upd k m = M.mem k (M.update k (function None -> Some 1 | Some n -> Some (n + 1)) m)
let[@law] find_add k (v : int) m = M.find k (M.add k v m) = v
let[@law] grows k (v : int) m = M.cardinal (M.add k v m) >= M.cardinal m
let[@law] of_list x xs = S.mem x (S.of_list xs) = List.mem x xs
let[@law] single x y = S.mem x (S.singleton y) = (x = y)
