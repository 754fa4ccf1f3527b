(* Every law here is proved. *)
type tree = Node of int * tree list
let rec size (Node (_, kids)) = List.fold_left (fun n k -> n + size k) 1 kids
let rec labels (Node (x, kids)) = x :: List.concat_map labels kids
let rec tmap f (Node (x, kids)) = Node (f x, List.map (tmap f) kids)
let rec mirror (Node (x, kids)) = Node (x, List.rev (List.map mirror kids))
let rec height (Node (_, kids)) = 1 + List.fold_right (fun k m -> max (height k) m) kids 0

let[@law] size_pos t = size t >= 1
let[@law] size_labels t = List.length (labels t) = size t
let[@law] map_id t = tmap (fun x -> x) t = t
let[@law] map_labels f t = labels (tmap f t) = List.map f (labels t)
let[@law] mirror_twice t = mirror (mirror t) = t
let[@law] height_le t = height t <= size t

type rule = Yes | Role of string | Not of rule | All of rule list | Any of rule list
let rec ok roles = function Yes -> true | Role r -> List.mem r roles | Not r -> not (ok roles r)
  | All rs -> List.for_all (ok roles) rs | Any rs -> List.exists (ok roles) rs
let rec negate = function Not r -> r | All rs -> Any (List.map negate rs) | Any rs -> All (List.map negate rs) | r -> Not r
let rec positive = function Not _ -> false | All rs | Any rs -> List.for_all positive rs | _ -> true

let[@law] de_morgan roles r = ok roles (negate r) = not (ok roles r)
let[@law] monotone roles x r = if positive r && ok roles r then ok (x :: roles) r else true

type json = Null | Num of int | Arr of json list | Obj of (string * json) list
let rec nums = function Null -> 0 | Num _ -> 1 | Arr xs -> List.fold_left (fun n x -> n + nums x) 0 xs | Obj fs -> List.fold_left (fun n (_, x) -> n + nums x) 0 fs
let rec scrub = function Num _ -> Null | Null -> Null | Arr xs -> Arr (List.map scrub xs) | Obj fs -> Obj (List.map (fun (k, v) -> (k, scrub v)) fs)

let[@law] scrubbed j = nums (scrub j) = 0
