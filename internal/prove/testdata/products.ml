(* Every law here is proved. *)
type line = { sku : string; price : int; qty : int }
type order = { lines : line list; member : bool; coupon : int option }
let subtotal ls = List.fold_left (fun t l -> t + l.price * l.qty) 0 ls
let valid l = l.price >= 0 && l.qty > 0
let pct rate c = c * rate / 100
let total o =
  let s = subtotal o.lines in
  let s = if o.member then s - pct 10 s else s in
  match o.coupon with Some c -> max 0 (s - c) | None -> s

let[@law] pct_le rate c = if 0 <= rate && rate <= 100 && c >= 0 then pct rate c <= c else true
let[@law] pct_mono rate a b = if 0 <= rate && 0 <= a && a <= b then pct rate a <= pct rate b else true
let[@law] sub_nonneg ls = if List.for_all valid ls then subtotal ls >= 0 else true
let[@law] total_nonneg o = if List.for_all valid o.lines then total o >= 0 else true
let[@law] sub_scale k ls = subtotal (List.map (fun l -> { l with qty = k * l.qty }) ls) = k * subtotal ls
let[@law] split_bill c n = if n > 0 && c >= 0 then (c / n) * n <= c && c / n <= c else true
let[@law] square a b = a * a + b * b >= 2 * a * b
let[@law] distrib a b c = a * (b + c) = b * a + c * a
let[@law] pages n k = if k > 0 && n >= 0 then ((n + k - 1) / k) * k >= n else true
let[@law] filter_less ls = if List.for_all valid ls then subtotal (List.filter (fun l -> l.qty > 1) ls) <= subtotal ls else true
let[@law] part_sum p ls = let a, b = List.partition p ls in subtotal a + subtotal b = subtotal ls
let[@law] part_len p (ls : int list) = let a, b = List.partition p ls in List.length a + List.length b = List.length ls
let[@law] str_len a b = String.length (a ^ b) >= String.length a

let rec tiered tiers units =
  match tiers with
  | [] -> 0
  | (size, price) :: rest -> if units <= size then units * price else (size * price) + tiered rest (units - size)
let sane = List.for_all (fun (size, price) -> size >= 0 && price >= 0)

let[@law] never_negative ts u = if sane ts && u >= 0 then tiered ts u >= 0 else true
let[@law] monotone ts u v = if sane ts && 0 <= u && u <= v then tiered ts u <= tiered ts v else true
