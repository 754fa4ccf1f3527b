let scatter i = i * 7_368_787 mod 1_000_003
let word i = "w" ^ string_of_int (scatter i mod 5_000)
let rec repeat i n f acc = if i >= n then acc else repeat (i + 1) n f (f acc i)
let sum n f = repeat 0 n (fun total i -> total + f i) 0
let mix total x = (total * 31 + x) mod 1_000_003

type order = { id : int; customer : string; tags : string list; weight : float; paid : bool; cents : int }

let json_in orders = List.fold_left (fun total o -> total + o.cents) 0 orders
let json_both orders = List.map (fun o -> { o with cents = o.cents * 2 }) orders
let json_text text = Json.to_string (Result.get_ok (Json.parse text))

let sort_ints n = List.init n scatter |> List.sort compare |> List.fold_left mix 0

type person = { name : string; age : int }

let sort_records n =
  List.init n (fun i -> { name = word i; age = i mod 90 })
  |> List.stable_sort (fun a b -> match compare a.name b.name with 0 -> compare a.age b.age | sign -> sign)
  |> List.fold_left (fun total p -> mix total p.age) 0

let pipeline n =
  let items = List.init n Fun.id |> List.filter (fun x -> x mod 3 <> 0) |> List.concat_map (fun x -> [ x; x + 1 ]) in
  List.fold_left mix 0 (items @ List.rev items)

let assoc n =
  let names = [| "red"; "orange"; "yellow"; "green"; "blue"; "indigo"; "violet"; "black" |] in
  let codes = List.mapi (fun i name -> (name, i)) (Array.to_list names) in
  sum n (fun i -> List.assoc names.(i mod 8) codes)

let arrays n =
  let items = Array.init n scatter |> Array.map (fun x -> x mod n) in
  sum n (fun i -> items.(items.(i)))

(* Edit distance, a row at a time. *)
let distance n =
  let next above i =
    let cell (j, left) up =
      let d = if j = 0 then i + 1 else min (min left up + 1) (above.(j - 1) + if i mod 7 = j mod 5 then 0 else 1) in
      ((j + 1, d), d)
    in
    snd (Array.fold_left_map cell (0, 0) above)
  in
  (repeat 0 (n / 100) next (Array.init 100 Fun.id)).(99)

let fields n =
  sum n (fun i ->
      let line = "user" ^ string_of_int i ^ "@example.com,42,gold" in
      let email = List.hd (String.split_on_char ',' line) in
      String.length (String.sub email 0 (String.index email '@')))

let cases n =
  let names = Array.init 100 (fun i -> " Customer " ^ word i) in
  sum n (fun i ->
      let name = String.uppercase_ascii (String.trim names.(i mod 100)) in
      if String.starts_with ~prefix:"CUSTOMER" name && name < "CUSTOMER W3" then 1 else 0)

let letters n =
  let text = String.concat "" (List.init (n / 10) (fun _ -> "the quick ")) in
  String.map (fun c -> if c = ' ' then c else Char.chr (Char.code c + 1)) text
  |> String.fold_left (fun total c -> mix total (Char.code c)) 0

module Ints = Map.Make (Int)
module Strings = Map.Make (String)
module Points = Map.Make (struct type t = int * int let compare = compare end)
module Falling = Map.Make (struct type t = int let compare a b = compare b a end)
module Numbers = Set.Make (Int)

let int_keys n =
  let table = repeat 0 n (fun table i -> Ints.add (scatter i) i table) Ints.empty in
  sum n (fun i -> Ints.find (scatter i) table)

let string_keys n =
  let count table i = Strings.update (word i) (fun seen -> Some (1 + Option.value seen ~default:0)) table in
  Strings.fold (fun _ seen total -> total + (seen * seen)) (repeat 0 n count Strings.empty) 0

let pair_keys n =
  let key i = (scatter i mod 1000, scatter i / 1000) in
  let table = repeat 0 n (fun table i -> Points.add (key i) i table) Points.empty in
  sum n (fun i -> Points.find (key i) table)

let own_order n =
  let table = repeat 0 n (fun table i -> Falling.add (scatter i) i table) Falling.empty in
  Falling.fold (fun key _ total -> mix total (Falling.find key table)) table 0

let sets n =
  let a = Numbers.of_list (List.init n scatter) and b = Numbers.of_list (List.init n (fun i -> scatter (i + (n / 2)))) in
  Numbers.fold ( + ) (Numbers.union a b) 0 + Numbers.cardinal (Numbers.inter a b)

let formats n = sum n (fun i -> String.length (Printf.sprintf "%s: %d items, %x" "order" i i))
let places n = sum n (fun i -> String.length (Printf.sprintf "%.2f" (float i /. 8.)))
let int_text n = sum n (fun i -> int_of_string (string_of_int (scatter i)))
let float_text n = sum n (fun i -> truncate (float_of_string (string_of_float (float i +. 0.25))))

let equality n =
  let rows () = Array.init 100 (fun i -> (i mod 10, word (i mod 10), [ 1; 2; 3; i mod 20 ])) in
  let a = rows () and b = rows () in
  sum n (fun i -> if a.(i mod 100) = b.(i * 11 mod 100) then 1 else 0)

exception Refused of int

let exceptions n =
  let check i = if i mod 2 = 0 then raise (Refused i) else 1 in
  sum n (fun i -> try check i with Refused _ -> 2)

let decimals n =
  let price = Decimal.of_string "19.99" and rate = Decimal.of_string "1.0825" in
  let add total i = Decimal.(total + round ~places:2 Half_up (price * of_int i * rate)) in
  Decimal.(to_int Down (repeat 0 n add zero * of_int 100)) mod 1_000_003

let times n =
  sum n (fun i ->
      let text = Time.to_string (Time.of_unix_micros (i * 7_919_000_000)) in
      (Time.date ~zone:"UTC" (Time.add (Time.of_string text) (Time.hours 36))).day)

let matches n = sum n (fun i -> if Regex.matches "^[a-z]+[0-9]*7@[a-z]+[.]com$" (word i ^ "@example.com") then 1 else 0)
let replaces n = String.length (Regex.replace "[0-9]+" ~by:"#" (String.concat " and " (List.init n word)))

let rec paths x y = if x <= 0 || y <= 0 then 1 else (paths (x - 1) y + paths x (y - 1)) mod 1_000_003
let memo n = paths (n / 200) 200
