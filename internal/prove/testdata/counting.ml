(* Every law here is proved. *)
let rec sum_to n = if n <= 0 then 0 else n + sum_to (n - 1)
let rec fact n = if n = 0 then 1 else n * fact (n - 1)
let rec range a b = if a >= b then [] else a :: range (a + 1) b
let rec compound c years = if years <= 0 then c else compound (c + c / 20) (years - 1)
let rec backoff = function 0 -> 100 | n -> min 60000 (2 * backoff (n - 1))
let rec digits n = if n < 10 then 1 else 1 + digits (n / 10)
let rec fib n = if n < 2 then n else fib (n - 1) + fib (n - 2)
let rec pow b n = if n <= 0 then 1 else b * pow b (n - 1)
let sum_loop n = let rec go i acc = if i <= 0 then acc else go (i - 1) (acc + i) in go n 0
let rec gcd a b = if b = 0 then a else gcd b (a mod b)

let[@law] gauss n = if n >= 0 then 2 * sum_to n = n * (n + 1) else true
let[@law] fact_pos n = if n >= 0 then fact n >= 1 else true
let[@law] range_len a b = List.length (range a b) = max 0 (b - a)
let[@law] range_mem a b x = List.mem x (range a b) = (a <= x && x < b)
let[@law] grows c y = if c >= 0 then compound c y >= c else true
let[@law] capped n = if n >= 0 then backoff n <= 60000 && backoff n >= 100 else true
let[@law] dig n = digits n >= 1
let[@law] fib_nonneg n = if n >= 0 then fib n >= 0 else true
let[@law] pow_add b m n = if m >= 0 && n >= 0 then pow b (m + n) = pow b m * pow b n else true
let[@law] loop_same n = sum_loop n = sum_to n
let[@law] gcd_pos a b = if a > 0 && b >= 0 then gcd a b > 0 else true
let[@law] init_len n = if n >= 0 then List.length (List.init n (fun i -> i * 2)) = n else true
let[@law] step n = if n >= 0 then sum_to (n + 1) = sum_to n + n + 1 else true
let[@law] five () = fact 5 = 120
