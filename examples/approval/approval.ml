(* An expense goes up a chain of managers until one may approve that much. Each gets a reminder after a day, and is
   passed over after three.

     tarry run approval.ml @expense.json --id trip-7 --task 'notify=cat >&2' --detach
     tarry signal trip-7 decision '"Approve"' --for ana
     tarry resume trip-7 --task 'notify=cat >&2' *)

type manager = { name : string; limit : int }
type expense = { what : string; cents : int; chain : manager list }
type decision = Approve | Reject of string
type outcome = Approved of string | Rejected of string * string | Unanswered

external notify : string -> string -> unit = "notify" [@@retry 5]
external decision : string -> decision = "decision" [@@signal]

let ask manager what =
  let within days = Flow.timeout (Time.days days) (fun () -> decision manager.name) in
  Flow.status ("waiting for " ^ manager.name);
  notify manager.name ("Please decide on " ^ what);
  match within 1 with
  | Some answer -> Some answer
  | None -> notify manager.name ("Reminder: " ^ what); within 2

let rec climb expense = function
  | [] -> Unanswered
  | manager :: above -> (
      match ask manager expense.what with
      | Some (Reject why) -> Rejected (manager.name, why)
      | Some Approve when expense.cents <= manager.limit -> Approved manager.name
      | Some Approve | None -> climb expense above)

let main expense = climb expense expense.chain

let start cents =
  Test.fake notify (fun _ _ -> ());
  let chain = [ { name = "ana"; limit = 500_00 }; { name = "bo"; limit = 5_000_00 } ] in
  Test.start ~id:"expense" (fun () -> main { what = "a trip"; cents; chain })

let[@test] a_large_expense_needs_both () =
  let run = start 900_00 in
  Test.send decision "ana" Approve;
  Test.send decision "bo" Approve;
  Flow.join run = Approved "bo"

let[@test] silence_is_no_approval () = Flow.join (start 10_00) = Unanswered && Test.calls notify = 4
