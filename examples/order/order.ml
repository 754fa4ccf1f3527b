(* An order, from the warehouse to the door. It is saved at every task and every sleep: kill it anywhere, give the
   same command again, and it carries on. shop.sh stands in for the services that it calls. *)

type parcel = { tracking : string; carrier : string }

type outcome =
  | Shipped of { cents : int; receipt : string; parcel : parcel }
  | Called_off of string

(* Each external is a task. The host decides what serves it: a command, a URL or a Go function. *)
external reserve : string -> int -> int = "reserve"
external release : string -> int -> unit = "release" [@@retry 9]
external charge : int -> string = "charge" [@@retry 3] [@@backoff "500ms"] [@@timeout "10s"]
external refund : string -> unit = "refund" [@@retry 9]
external ship : string -> int -> parcel = "ship" [@@retry 2]
external notify : string -> unit = "notify" [@@at_most_once]

let fulfil sku count =
  let cents = reserve sku count in
  Printf.printf "reserved %d x %s\n" count sku;
  Flow.on_undo (fun () -> release sku count; print_endline "released the stock");
  let receipt = charge cents in
  Printf.printf "charged %d cents, receipt %s\n" cents receipt;
  Flow.on_undo (fun () -> refund receipt; print_endline "refunded the charge");
  print_endline "waiting 3 seconds, in case the customer thinks again";
  Flow.sleep (Time.seconds 3);
  (* Once the parcel has left there is no going back, even if the run is cancelled meanwhile. *)
  let parcel = Flow.commit (fun () -> ship sku count) in
  Printf.printf "shipped with %s\n" parcel.carrier;
  (* Better no message than two, and no reason to call the order off. *)
  (try notify ("On its way: " ^ parcel.tracking) with Task_failed _ | Task_unknown _ -> ());
  Shipped { cents; receipt; parcel }

(* If the scope fails, or `tarry cancel` stops it, the steps so far are undone, last first. *)
let main sku count =
  try Flow.scope (fun () -> fulfil sku count)
  with Task_failed (task, why) -> Called_off (task ^ ": " ^ why)

let[@test] a_parcel_that_cannot_be_sent_is_refunded () =
  Test.fake reserve (fun _ count -> 30_00 * count);
  Test.fake charge (fun _ -> "r1");
  Test.fake ship (fun _ _ -> failwith "too large");
  Test.fake refund ignore;
  Test.fake release (fun _ _ -> ());
  match main "piano" 1 with
  | Called_off _ -> Test.calls refund = 1 && Test.calls release = 1
  | Shipped _ -> false
