(** What Tarry adds to OCaml's library. It is generated from the library's source. *)

exception Task_failed of string * string
(** A task's last attempt failed: the task's name and its message. *)

exception Task_unknown of string
(** An at-most-once task was interrupted, and may or may not have taken effect. *)

exception Was_cancelled
(** The fiber that was waited for was cancelled, or failed. *)

module Int : sig
  include module type of struct include Int end

  val wrapping_add : int -> int -> int
  (** The low 64 bits of the sum. *)

  val wrapping_sub : int -> int -> int
  (** The low 64 bits of the difference. *)

  val wrapping_mul : int -> int -> int
  (** The low 64 bits of the product. *)
end

(** Looking inside a program as it runs. *)
module Debug : sig
  val log : string -> unit
  (** Writes a line to the host's log, if it keeps one. It counts as pure, so it fits anywhere. *)
end

(** JSON, for data whose shape is not known beforehand. *)
module Json : sig
  type t = | Null | Bool of bool | Int of int | Float of float | String of string | List of t list | Object of (string * t) list
  (** An object keeps its members in the order written. [Int 1] and [Float 1.] are equal. *)

  val parse : string -> (t, string) result
  (** Reads JSON text. An error says what is wrong, and where. *)

  val to_string : t -> string
  (** JSON text on one line. Raises [Invalid_argument] for [nan], an infinity or a string that is not UTF-8. *)

  val member : string -> t -> t option
  (** The first member with this key, if the value is an object that has one. *)

  val encode : 'a -> t
  (** Any plain data as JSON, in the form that the host would see. Raises as [to_string] does. *)

  val decode : t -> ('a, string) result
  (** Plain data from JSON, at the type that the use calls for. An error gives the path to what does not fit. *)
end

(** Exact decimal numbers, for money. More than 38 digits, or 38 places, is an overflow fault. *)
module Decimal : sig
  type t
  (** A number and its places: "1.50" stays "1.50". [=], [<] and [compare] go by value. In JSON one is a string, and a number is read exactly too. *)

  type rounding = Half_even | Half_up | Down | Up
  (** [Half_even] takes a tie to the even digit, and [Half_up] away from zero. [Down] is towards zero, [Up] away from it. *)

  val of_int : int -> t
  (** An integer, with no places. *)

  val zero : t
  (** 0, with no places. *)

  val of_string_opt : string -> t option
  (** Reads text such as "12.50", "-3" or "1e-3". Nothing is rounded: too many digits give [None] too. *)

  val of_string : string -> t
  (** As [of_string_opt], but raises [Invalid_argument]. *)

  val to_string : t -> string
  (** The number with all of its places, and no exponent. *)

  val compare : t -> t -> int
  (** -1, 0 or 1, by value: 1.0 equals 1.00. *)

  val div : places:int -> rounding -> t -> t -> t
  (** The quotient, rounded once to so many places. Raises [Division_by_zero]. *)

  val round : places:int -> rounding -> t -> t
  (** The number with exactly so many places. Negative places round to tens, hundreds and so on. *)

  val to_int : rounding -> t -> int
  (** The number rounded to an integer. One that is too large for [int] is an overflow fault. *)

  val ( + ) : t -> t -> t
  (** The sum, with the places of whichever has more. *)

  val ( - ) : t -> t -> t
  (** The difference, with the places of whichever has more. *)

  val ( * ) : t -> t -> t
  (** The product, with the places of both together. *)

  val neg : t -> t
  (** The same size, with the other sign. *)

  val abs : t -> t
  (** The size, without the sign. *)

  val to_bits : t -> int * int * int
  (** The digits as one signed number of 128 bits, high half first, and then the places. *)

  val of_bits : int -> int -> int -> t
  (** The reverse of [to_bits]. Raises [Invalid_argument] unless the places are from 0 to 38. *)
end

(** Instants, lengths of time and dates. Zones come from the IANA table built into Tarry, never from the machine. *)
module Time : sig
  type t
  (** An instant, to the microsecond, in UTC. Instants are ordered by [<]. In JSON one is an RFC 3339 string. *)

  val of_unix_micros : int -> t
  (** The instant so many millionths of a second after the start of 1970. *)

  val to_unix_micros : t -> int
  (** The millionths of a second from the start of 1970 to an instant. *)

  type span
  (** A length of time, to the microsecond. Spans are ordered by [<]. In JSON one is a string such as "1h30m". *)

  val micros : int -> span
  (** So many millionths of a second. *)

  val millis : int -> span
  (** So many thousandths of a second. *)

  val seconds : int -> span
  (** So many seconds. *)

  val minutes : int -> span
  (** So many minutes. *)

  val hours : int -> span
  (** So many hours. *)

  val days : int -> span
  (** So many days of 24 hours. *)

  val to_micros : span -> int
  (** A span in millionths of a second. *)

  val to_millis : span -> int
  (** A span in thousandths of a second, rounded towards zero. *)

  val add : t -> span -> t
  (** The instant so long after another. *)

  val diff : t -> t -> span
  (** The first instant less the second. *)

  val of_string_opt : string -> t option
  (** Reads RFC 3339 text, such as "2030-01-31T09:00:00+01:00". Anything finer than a microsecond is dropped. *)

  val of_string : string -> t
  (** As [of_string_opt], but raises [Invalid_argument]. *)

  val to_string : t -> string
  (** RFC 3339 text in UTC, such as "2030-01-31T08:00:00Z". *)

  type date = { year : int; month : int; day : int }
  (** A day of the Gregorian calendar, in the years 0 to 9999. A function that is given any other, or would give one, raises [Invalid_argument], as it does for an unknown zone. Dates are ordered by [<]. *)

  val offset : zone:string -> t -> span
  (** How far a zone's clocks are ahead of UTC at an instant. *)

  val date : zone:string -> t -> date
  (** The date in a zone, such as "America/New_York" or "UTC", at an instant. *)

  val at : zone:string -> date -> hour:int -> minute:int -> t
  (** The instant when a zone's clocks show this time. A skipped time moves forward by the length of the gap, and a repeated one is the first. *)

  val add_days : date -> int -> date
  (** The date so many days later, or earlier if negative. *)

  val add_months : date -> int -> date
  (** The same day so many months later, or earlier if negative. It stops at the month's last day. *)

  val weekday : date -> int
  (** The day of the week, from 1 for Monday to 7 for Sunday. *)
end

(** Regular expressions in RE2's syntax, in time linear in the text. The pattern comes first. A bad one raises [Invalid_argument]. *)
module Regex : sig
  val matches : string -> string -> bool
  (** Whether the pattern matches anywhere in the text. Anchor it with [^] and [$] to match the whole. *)

  val find : string -> string -> string list option
  (** The first match and then its groups, of which an unused one is empty. *)

  val split : string -> string -> string list
  (** What lies before, between and after the matches: always one piece more than there are matches. *)

  val replace : string -> by:string -> string -> string
  (** The text with [by] in place of every match. [by] is plain text: [$1] is not special. *)
end

(** Transactions, and the variables that they read and write. *)
module Stm : sig
  type 'a var
  (** A variable. It is private to a run if [make] made it, and shared if [at] named it. Variables compare by identity. *)

  type 'a table
  (** Shared variables of one name, one for each key. *)

  val atomic : (unit -> 'a) -> 'a
  (** Runs the body as one indivisible step. If it raises, none of its writes takes effect. *)

  val make : 'a -> 'a var
  (** A new variable, private to this run. Also allowed outside [atomic]. *)

  val get : 'a var -> 'a
  (** What a variable holds. *)

  val set : 'a var -> 'a -> unit
  (** Writes a variable. It holds at most 1 MiB. *)

  val modify : 'a var -> ('a -> 'a) -> unit
  (** Applies a function to what a variable holds. *)

  val retry : unit -> 'a
  (** Drops the transaction's writes, waits until something that it read has changed, and runs it again. *)

  val check : bool -> unit
  (** Retries unless the condition holds. *)

  val or_else : (unit -> 'a) -> (unit -> 'a) -> 'a
  (** Runs the first body. Only if that retries are its writes dropped, and the second run. *)

  val shared : string -> 'a -> 'a table
  (** Variables kept in the database for every run: a literal name, and a default of plain data. Top level only. *)

  val at : 'a table -> string -> 'a var
  (** The shared variable of a key, which has at most 1,024 bytes. *)
end

(** Fibers, time and compensation. *)
module Flow : sig
  type 'a fiber
  (** A body that runs beside the code that forked it. Fibers compare by identity. *)

  val scope : (unit -> 'a) -> 'a
  (** Runs the body, and ends once every fiber forked inside it has. If any of them raises, the rest are cancelled, the undo entries run, and the scope raises. *)

  val fork : (unit -> 'a) -> 'a fiber
  (** Starts a fiber in the innermost scope. It first moves when the fibers before it have blocked. *)

  val await : 'a fiber -> 'a
  (** In a transaction: retries until the fiber has ended, and gives its result. Raises [Was_cancelled] if it has none. *)

  val join : 'a fiber -> 'a
  (** Waits for a fiber's result. Raises [Was_cancelled] if it was cancelled or failed. *)

  val cancel : 'a fiber -> unit
  (** Stops a fiber at its next wait or transaction, and undoes its work, even if it has finished. *)

  val on_undo : (unit -> unit) -> unit
  (** Registers an entry that runs, last first, if an enclosing scope fails or is cancelled. *)

  val defer : (unit -> unit) -> unit
  (** Registers an entry that runs when the innermost scope or fiber closes, however it ends, after any undoing. *)

  val commit : (unit -> 'a) -> 'a
  (** The point of no return. The body is a scope that cannot be cancelled from outside, and its success drops the undo entries that the enclosing scope has gathered so far. *)

  val protect : finally:(unit -> unit) -> (unit -> 'a) -> 'a
  (** Runs the body in a scope, and then [finally], once: on success, failure or cancellation. *)

  val both : (unit -> 'a) -> (unit -> 'b) -> 'a * 'b
  (** Runs two bodies at once. If either fails, the other is cancelled and undone. *)

  val race : (unit -> 'a) -> (unit -> 'a) -> 'a
  (** The result of the body that ends first. It returns once the other has stopped and been undone. *)

  val map : ?limit:int -> ('a -> 'b) -> 'a list -> 'b list
  (** Applies a function to each item in a fiber of its own, [limit] at a time (64 by default). The results keep their order, and a failure cancels the rest. *)

  val sleep : Time.span -> unit
  (** Waits for so long. A durable run keeps the time to wake, so the wait outlasts its process. *)

  val sleep_until : Time.t -> unit
  (** Waits until an instant, and returns at once if that is past. *)

  val timeout : Time.span -> (unit -> 'a) -> 'a option
  (** The body's result, or [None] if it takes longer than the span. Then it has been cancelled and undone. *)

  val now : unit -> Time.t
  (** The time. It is recorded, so a resumed run sees the same value. *)

  val random : int -> int
  (** A random number from zero up to, and not including, the bound. It is recorded, as [now] is. *)

  val id : unit -> string
  (** The key that this run was started under. *)

  val status : 'a -> unit
  (** Publishes any plain data as the run's progress, for whoever looks at it. *)

  val restart : 'a -> 'b
  (** Begins the entry again with this argument, which must have its type. Whatever is under way is cancelled first. The id and unread signals stay, and the journal starts afresh. *)

  val with_permit : name:string -> key:string -> limit:int -> (unit -> 'a) -> 'a
  (** Runs the body in a scope, holding one of [limit] permits. They are shared by every run that gives the same name and key, and granted in order of asking. *)
end

(** Requests to the hosts that a run was granted. This is a task, named "Http.request". *)
module Http : sig
  type response = { status : int; headers : (string * string) list; body : string }
  (** Header names are in lower case and in order. The body is decompressed, and at most 15 MiB. *)

  val request : ?headers:(string * string) list -> ?body:string -> ?retry:int -> ?timeout:Time.span -> string -> string -> response
  (** Sends a request: the method, and then the URL. Any status is a response, and a redirect is returned, not followed. Failing to get one raises [Task_failed]. A method other than GET or HEAD is sent at most once, and raises [Task_unknown] if it may have arrived, unless [retry] is given. That allows so many further attempts, under one Idempotency-Key, after a failure or a status of 408, 429 or 5xx. Each has [timeout], a minute by default. *)
end

(** Stand-ins, runs and choices, for [let[@test]] and [let[@verify]] cases. *)
module Test : sig
  val fake : 'a -> 'a -> unit
  (** Gives an external, by name, a stand-in for the rest of the case. If that raises, the attempt has failed. *)

  val fake_http : (string -> string -> (string * string) list -> string -> Http.response) -> unit
  (** A stand-in for [Http.request]. It is given the method, the URL, the headers and the body. *)

  val calls : 'a -> int
  (** How often an external has been called so far, counting each attempt. It may be used in a transaction. *)

  val start : id:string -> (unit -> 'a) -> 'a Flow.fiber
  (** Starts a run of its own. If it fails or is cancelled, nothing else is, and joining it raises [Was_cancelled]. *)

  val send : ?run:string -> ('a -> 'b) -> 'a -> 'b -> unit
  (** Sends a signal, given by name, with its key and its value. By default it goes to the last run started. *)

  val choose : 'a list -> 'a
  (** One of the items: [tarry verify] tries each, and [tarry test] takes the first. *)

  val always : (unit -> bool) -> unit
  (** An invariant over variables, checked now and after every commit for the rest of the case. *)
end
