(* Lengths of time. *)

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
