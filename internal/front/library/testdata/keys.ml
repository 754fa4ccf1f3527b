(* Maps with compound keys, large enough to have several levels. *)
type colour = Red | Green | Blue
type place = { city : string; floor : int; height : float }

module Pairs = Map.Make (struct type t = int * int let compare = compare end)
module Places = Set.Make (struct type t = colour * place let compare = compare end)
module Names = Set.Make (String)
module Falling = Set.Make (struct type t = int let compare a b = compare b a end)

let scatter i = (i * 7919 mod 2003) - 1000
let mix total x = ((total * 31) + x + 5000) mod 1_000_003
let digest text = String.fold_left (fun total c -> mix total (Char.code c)) 0 text
let show name n = Printf.printf "%s %d\n" name n
let numbers = List.init 3000 scatter

let pairs () =
  let entries = List.mapi (fun i k -> ((k mod 7, k / 7), i)) numbers in
  let added = List.fold_left (fun m (k, v) -> Pairs.add k v m) Pairs.empty entries in
  let sum m = Pairs.fold (fun (a, b) v total -> mix (mix (mix total a) b) v) m 0 in
  show "added" (sum added);
  show "built" (sum (Pairs.of_list entries));
  show "removed" (sum (List.fold_left (fun m k -> Pairs.remove (k mod 5, k / 9) m) added numbers));
  let cut total k =
    let before, at, after = Pairs.split (k mod 8, k / 5) added in
    let rejoined = Pairs.union (fun _ x _ -> Some x) (Pairs.add (99, 0) 1 before) after in
    mix (mix (mix (mix total (sum before)) (sum after)) (Option.value at ~default:0)) (sum rejoined)
  in
  show "split" (List.fold_left cut 0 [ -1000; -7; 0; 6; 7; 333; 999 ])

let places () =
  let key k =
    ( [| Red; Green; Blue |].(abs k mod 3),
      { city = "a long name of a city, number " ^ string_of_int (k mod 11); floor = k mod 4; height = float k /. 8. } )
  in
  let keys = List.map key numbers in
  let sum s = Places.fold (fun (_, p) total -> mix total (truncate (p.height *. 8.))) s 0 in
  show "places added" (sum (List.fold_left (fun s k -> Places.add k s) Places.empty keys));
  show "places built" (sum (Places.of_list keys))

let names () =
  let keys = List.map (fun k -> String.make (abs k mod 41) (if k mod 2 = 0 then 'x' else '\000') ^ string_of_int (k / 50)) numbers in
  let keys = "" :: "\000" :: "\255" :: keys in
  let sum s = Names.fold (fun name total -> mix total (digest name)) s 0 in
  show "names added" (sum (List.fold_left (fun s k -> Names.add k s) Names.empty keys));
  show "names built" (sum (Names.of_list keys))

let falling () =
  let s = List.fold_left (fun s k -> Falling.add k s) Falling.empty numbers in
  let before, _, after = Falling.split 17 s in
  show "falling" (Falling.fold (fun k total -> mix total k) before (Falling.min_elt after))

let main () = pairs (); places (); names (); falling ()
