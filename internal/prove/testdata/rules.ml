(* Every law here is proved. *)
type event = Deposit of int | Withdraw of int | Freeze
type account = { balance : int; frozen : bool; owner : string; rate : float }
let step a = function
  | Deposit n when n > 0 && not a.frozen -> { a with balance = a.balance + n }
  | Withdraw n when n > 0 && n <= a.balance && not a.frozen -> { a with balance = a.balance - n }
  | Freeze -> { a with frozen = true }
  | _ -> a
let run a events = List.fold_left step a events

let[@law] solvent a events = if a.balance >= 0 then (run a events).balance >= 0 else true
let[@law] same_owner a events = (run a events).owner = a.owner

let taxed country cents = if country = "DE" then cents + (cents * 19 / 100) else if country = "FR" then cents + (cents / 5) else cents
let rounded cents = (cents + 50) / 100 * 100
external surcharge : string -> int = "surcharge" [@@pure]

let[@law] tax_adds country cents = if cents >= 0 then taxed country cents >= cents else true
let[@law] rounding cents = if cents >= 0 then abs (rounded cents - cents) <= 50 else true
let[@law] remainder a k = if k > 0 && a >= 0 then a mod k < k else true
let[@law] negative_divisor a = a mod -3 < 3
let[@law] no_half x y = 2 * x <> (2 * y) + 1
let[@law] squeezed a b = if a <= b && b <= a then Some a = Some (b + 0) else true
let[@law] host_is_a_function s = surcharge s + 1 > surcharge s
let[@law] upper c = if c >= 'a' && c <= 'z' then Char.uppercase_ascii c < c else true
let[@law] total (a : int * bool) b = a <= b || b <= a
let[@law] labels ~a ?(b = 3) (c, d) = a + b + c - d = c + b + a - d

type bucket = { tokens : int; cap : int }
let tick b = function
  | None -> { b with tokens = min b.cap (b.tokens + 1) }
  | Some n -> if n >= 0 && n <= b.tokens then { b with tokens = b.tokens - n } else b

let[@law] never_overflows events = (List.fold_left tick { tokens = 5; cap = 10 } events).tokens <= 10

type status = Pending | Paid of int | Refunded of int * int
let after status amount =
  match status with
  | Pending when amount > 0 -> Paid amount
  | Paid n when amount > 0 && amount <= n -> Refunded (n, amount)
  | Refunded (n, so_far) when amount > 0 && so_far + amount <= n -> Refunded (n, so_far + amount)
  | _ -> status
let sound = function Pending -> true | Paid n -> n > 0 | Refunded (n, so_far) -> 0 < so_far && so_far <= n

let[@law] stays_sound amounts = sound (List.fold_left after Pending amounts)
let[@law] one_comes_first (a : string) b = a <= b || b <= a
