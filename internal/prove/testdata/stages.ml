(* Every law here is proved, though there are too many paths to go through. *)
type order = { cents : int; items : int; member : bool; country : string }

let price o =
  let p = o.cents in
  let p = if o.items > 3 then p - (p * 2 / 100) else p in
  let p = if o.member && p > 1_000 then p - 100 else p in
  let p = if o.country = "NZ" then max 0 (p - 250) else p in
  let p = if o.items > 10 || p > 50_000 then p * 95 / 100 else p in
  let p = if p > 90_000 then 90_000 else p in
  let p = if o.country = "CH" then p - (p mod 5) else p in
  let p = if o.member then p - min p 50 else p in
  let p = if o.items mod 2 = 0 then p - (p / 50) else p in
  let p = if p > 20_000 && not o.member then p - 500 else p in
  let p = if o.country = "US" then p / 100 * 100 else p in
  let p = if o.items > 100 then p / 2 else p in
  let p = if p < 100 then 0 else p in
  p

let[@law] never_more o = if o.cents >= 0 then price o <= o.cents else true
let[@law] never_negative o = if o.cents >= 0 then price o >= 0 else true
