(* Every law here is proved. *)
type order = { cents : int; items : int; member : bool; country : string }
let price o =
  let p = o.cents in
  let p = if o.items > 0 then p - (p * 1 / 100) else p in
  let p = if o.member && p > 100 then p - 1 else p in
  let p = if o.country = "c2" then max 0 (p - 2) else p in
  let p = if o.items > 3 then p - (p * 4 / 100) else p in
  let p = if o.member && p > 400 then p - 4 else p in
  let p = if o.country = "c5" then max 0 (p - 5) else p in
  let p = if o.items > 6 then p - (p * 7 / 100) else p in
  let p = if o.member && p > 700 then p - 7 else p in
  let p = if o.country = "c8" then max 0 (p - 8) else p in
  let p = if o.items > 9 then p - (p * 1 / 100) else p in
  let p = if o.member && p > 1000 then p - 10 else p in
  let p = if o.country = "c11" then max 0 (p - 11) else p in
  let p = if o.items > 12 then p - (p * 4 / 100) else p in
  let p = if o.member && p > 1300 then p - 13 else p in
  let p = if o.country = "c14" then max 0 (p - 14) else p in
  p

let[@law] never_more o = if o.cents >= 0 then price o <= o.cents else true
let[@law] never_negative o = if o.cents >= 0 then price o >= 0 else true
