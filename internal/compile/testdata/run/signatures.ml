module type STACK = sig
  type 'a t
  exception Empty
  val empty : 'a t
  val push : 'a -> 'a t -> 'a t
  val pop : 'a t -> 'a * 'a t
  val size : 'a t -> int
end
module Pile : STACK = struct
  type 'a t = 'a list
  exception Empty
  let empty = []
  let push = List.cons
  let pop = function [] -> raise Empty | x :: rest -> (x, rest)
  let size = List.length
end
module Money : sig
  type t
  type line = { label : string; amount : t }
  type change = Same | Up of t | Down of { by : t }
  exception Short of t
  val of_cents : int -> t
  val ( + ) : t -> t -> t
  val compare : t -> t -> int
  val show : ?unit:string -> t -> string
  val change : t -> t -> change
  val spend : t -> t -> t
  module Rates : sig val double : t -> t end
end = struct
  type t = int
  type line = { label : string; amount : int }
  type change = Same | Up of int | Down of { by : int }
  exception Short of int
  let of_cents n = n
  let show ?(unit = "$") n = Printf.sprintf "%s%d.%02d" unit (n / 100) (n mod 100)
  let change a b = if a = b then Same else if a < b then Up (b - a) else Down { by = a - b }
  let spend a b = if b > a then raise (Short (b - a)) else a - b
  let ( + ) = ( + )
  let compare = compare
  module Rates = struct let double n = 2 * n end
end
module type ORDERED = sig type t val compare : t -> t -> int end
module type NAMED = sig include ORDERED val name : t -> string end
module Number : NAMED with type t = int = struct include Int let name = string_of_int end
module Words = (String : Set.OrderedType with type t = string)
module Prices = Set.Make (Money)
module Index = Map.Make (Words)
let rec length : 'a. 'a list -> int = function [] -> 0 | _ :: rest -> 1 + length rest
let () =
  let pile = Pile.(empty |> push "a" |> push "b") in
  Printf.printf "%s %d %d\n" (fst (Pile.pop pile)) (Pile.size pile) (Pile.size (Pile.push 1. Pile.empty));
  (try ignore (Pile.pop Pile.empty) with Pile.Empty -> print_endline "empty");
  let open Money in
  let line = { label = "tea"; amount = of_cents 250 } in
  print_endline (show ~unit:"£" (line.amount + Rates.double line.amount));
  (match change line.amount (of_cents 5) with Down { by } | Up by -> print_endline (show by) | Same -> ());
  (try ignore (spend line.amount (of_cents 300)) with Short by -> print_endline (show by));
  Prices.iter (fun p -> print_endline (show p)) (Prices.of_list [ of_cents 7; of_cents 3; of_cents 7 ]);
  let swap : 'a 'b. 'a * 'b -> 'b * 'a = fun (a, b) -> (b, a) in
  let module Local : sig type t val one : t val show : t -> string end = struct
    type t = string
    let one = fst (swap (1, line.label))
    let show s = s ^ "!"
  end in
  print_endline (Local.show Local.one ^ Number.name (length (Index.bindings (Index.singleton "k" (swap ('c', ()))))))
