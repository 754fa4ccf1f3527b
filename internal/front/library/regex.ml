(* Regular expressions in RE2's syntax, in time linear in the text. The pattern comes first. A bad one raises
   [Invalid_argument]. *)

external test : string -> string -> (bool, string) result = "%regex_matches" [@@private]
external groups : string -> string -> (string list, string) result = "%regex_find" [@@private]
external pieces : string -> string -> (string list, string) result = "%regex_split" [@@private]

(** Whether the pattern matches anywhere in the text. Anchor it with [^] and [$] to match the whole. *)
let matches pattern text = match test pattern text with Ok found -> found | Error problem -> invalid_arg problem

(** The first match and then its groups, of which an unused one is empty. *)
let find pattern text =
  match groups pattern text with Ok [] -> None | Ok found -> Some found | Error problem -> invalid_arg problem

(** What lies before, between and after the matches: always one piece more than there are matches. *)
let split pattern text = match pieces pattern text with Ok found -> found | Error problem -> invalid_arg problem

(** The text with [by] in place of every match. [by] is plain text: [$1] is not special. *)
let replace pattern ~by text = String.concat by (split pattern text)
