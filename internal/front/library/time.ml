(* Instants, lengths of time and dates. Zones come from the IANA table built into Tarry, never from the machine. *)

(** An instant, to the microsecond, in UTC. Instants are ordered by [<]. In JSON one is an RFC 3339 string. *)
type t = { micros : int } [@@builtin "instant"] [@@abstract]

(** The instant so many millionths of a second after the start of 1970. *)
let of_unix_micros n : t = { micros = n }

(** The millionths of a second from the start of 1970 to an instant. *)
let to_unix_micros (instant : t) = instant.micros

(** A length of time, to the microsecond. Spans are ordered by [<]. In JSON one is a string such as "1h30m". *)
type span = { micros : int } [@@builtin "span"] [@@abstract]

(** So many millionths of a second. *)
let micros n = { micros = n }

(** So many thousandths of a second. *)
let millis n = { micros = n * 1_000 }

(** So many seconds. *)
let seconds n = { micros = n * 1_000_000 }

(** So many minutes. *)
let minutes n = { micros = n * 60_000_000 }

(** So many hours. *)
let hours n = { micros = n * 3_600_000_000 }

(** So many days of 24 hours. *)
let days n = { micros = n * 86_400_000_000 }

(** A span in millionths of a second. *)
let to_micros span = span.micros

(** A span in thousandths of a second, rounded towards zero. *)
let to_millis span = span.micros / 1_000

(** The instant so long after another. *)
let add (instant : t) (span : span) : t = { micros = instant.micros + span.micros }

(** The first instant less the second. *)
let diff (a : t) (b : t) : span = { micros = a.micros - b.micros }

external parse : string -> int option = "%parse_instant" [@@private]
external format : int -> string = "%string_of_instant" [@@private]

(** Reads RFC 3339 text, such as "2030-01-31T09:00:00+01:00". Anything finer than a microsecond is dropped. *)
let of_string_opt text = match parse text with Some n -> Some (of_unix_micros n) | None -> None

(** As [of_string_opt], but raises [Invalid_argument]. *)
let of_string text =
  match parse text with
  | Some n -> of_unix_micros n
  | None -> invalid_arg ("Time.of_string: \"" ^ text ^ "\" is not a time such as \"2030-01-31T09:00:00Z\"")

(** RFC 3339 text in UTC, such as "2030-01-31T08:00:00Z". *)
let to_string (instant : t) = format instant.micros

(** A day of the Gregorian calendar, in the years 0 to 9999. A function that is given any other, or would give one,
    raises [Invalid_argument], as it does for an unknown zone. Dates are ordered by [<]. *)
type date = { year : int; month : int; day : int }

external zone_offset : string -> int -> (int, string) result = "%zone_offset" [@@private]
external date_in : string -> int -> (int * int * int, string) result = "%date_in" [@@private]
external date_at : int -> int -> int -> string -> int -> int -> (int, string) result = "%date_at" [@@private]
external days_later : int -> int -> int -> int -> (int * int * int, string) result = "%date_add_days" [@@private]
external months_later : int -> int -> int -> int -> (int * int * int, string) result = "%date_add_months" [@@private]
external day_of_week : int -> int -> int -> (int, string) result = "%date_weekday" [@@private]

let number = function Ok n -> n | Error problem -> invalid_arg problem [@@private]
let dated = function Ok (year, month, day) -> { year; month; day } | Error problem -> invalid_arg problem [@@private]

(** How far a zone's clocks are ahead of UTC at an instant. *)
let offset ~zone (instant : t) = micros (number (zone_offset zone instant.micros))

(** The date in a zone, such as "America/New_York" or "UTC", at an instant. *)
let date ~zone (instant : t) = dated (date_in zone instant.micros)

(** The instant when a zone's clocks show this time. A skipped time moves forward by the length of the gap, and a
    repeated one is the first. *)
let at ~zone { year; month; day } ~hour ~minute = of_unix_micros (number (date_at year month day zone hour minute))

(** The date so many days later, or earlier if negative. *)
let add_days { year; month; day } n = dated (days_later year month day n)

(** The same day so many months later, or earlier if negative. It stops at the month's last day. *)
let add_months { year; month; day } n = dated (months_later year month day n)

(** The day of the week, from 1 for Monday to 7 for Sunday. *)
let weekday { year; month; day } = number (day_of_week year month day)
