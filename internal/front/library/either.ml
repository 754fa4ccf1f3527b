(* Values of one type or another. *)

type ('a, 'b) t = Left of 'a | Right of 'b

(** [left x] is [Left x]. *)
let left x = Left x

(** [right x] is [Right x]. *)
let right x = Right x

(** Whether this is a [Left]. *)
let is_left = function Left _ -> true | Right _ -> false

(** Whether this is a [Right]. *)
let is_right = function Left _ -> false | Right _ -> true

(** The contents, if this is a [Left]. *)
let find_left = function Left x -> Some x | Right _ -> None

(** The contents, if this is a [Right]. *)
let find_right = function Left _ -> None | Right x -> Some x

(** Applies a function to the contents of a [Left]. *)
let map_left f = function Left x -> Left (f x) | Right x -> Right x

(** Applies a function to the contents of a [Right]. *)
let map_right f = function Left x -> Left x | Right x -> Right (f x)

(** Applies the function for this side to the contents, which stay on that side. *)
let map ~left ~right = function Left x -> Left (left x) | Right x -> Right (right x)

(** Applies the function for this side to the contents. *)
let fold ~left ~right = function Left x -> left x | Right x -> right x

(** Calls the function for this side on the contents. *)
let iter ~left ~right either : unit = fold ~left ~right either

(** Whether the contents pass the test for this side. *)
let for_all ~left ~right either : bool = fold ~left ~right either

(** Whether both are on one side, and pass the test for it. *)
let equal ~left ~right (a : ('a, 'b) t) (b : ('a, 'b) t) =
  match (a, b) with Left x, Left y -> left x y | Right x, Right y -> right x y | _ -> false

(** Orders each [Left] by [left], and after them each [Right] by [right]. *)
let compare ~left ~right (a : ('a, 'b) t) (b : ('a, 'b) t) =
  match (a, b) with Left x, Left y -> left x y | Right x, Right y -> right x y | Left _, _ -> -1 | Right _, _ -> 1
