(* Requests to the hosts that a run was granted. This is a task, named "Http.request". *)

(** Header names are in lower case and in order. The body is decompressed, and at most 15 MiB. *)
type response = { status : int; headers : (string * string) list; body : string }

type outgoing = {
  verb : string;
  url : string;
  fields : (string * string) list;
  content : string;
  retry : int option;
  timeout_micros : int;
}
[@@private]

external send_once : outgoing -> response = "Http.request" [@@at_most_once] [@@private]

(* The task itself makes a failure permanent once [retry] is used up. *)
external send : outgoing -> response = "Http.request" [@@retry 2147483647] [@@private]

(** Sends a request: the method, and then the URL. Any status is a response, and a redirect is returned, not followed.
    Failing to get one raises [Task_failed]. A method other than GET or HEAD is sent at most once, and raises
    [Task_unknown] if it may have arrived, unless [retry] is given. That allows so many further attempts, under one
    Idempotency-Key, after a failure or a status of 408, 429 or 5xx. Each has [timeout], a minute by default. *)
let request ?(headers = []) ?(body = "") ?retry ?(timeout = Time.minutes 1) verb url =
  let verb = String.uppercase_ascii verb and timeout_micros = Time.to_micros timeout in
  if timeout_micros <= 0 then invalid_arg "Http.request: the timeout must be positive";
  let outgoing = { verb; url; fields = headers; content = body; retry; timeout_micros } in
  match retry with
  | Some n -> if n < 0 then invalid_arg "Http.request: retry must not be negative" else send outgoing
  | None -> if verb = "GET" || verb = "HEAD" then send outgoing else send_once outgoing
