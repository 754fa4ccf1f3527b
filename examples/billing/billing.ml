(* A subscription: one run that charges every month until it is stopped, or a payment fails for a week. It restarts after
   each month, so its journal stays short however long it lasts.

     tarry run billing.ml @subscription.json --id sub-1 --task 'charge=echo true' --task 'email=cat >&2' --detach
     tarry signal sub-1 stop *)

type subscription = { customer : string; price : Decimal.t; zone : string; first : Time.date; paid_months : int }
type ending = Stopped of int | Unpaid of int

external charge : string -> Decimal.t -> bool = "charge" [@@retry 5]
external email : string -> string -> unit = "email" [@@retry 5]
external stop : unit -> unit = "stop" [@@signal]

(* Counting from the first date keeps a plan that began on the 31st from drifting to the 28th. *)
let due s = Time.at ~zone:s.zone (Time.add_months s.first s.paid_months) ~hour:9 ~minute:0

let rec collect s pauses =
  charge s.customer s.price
  ||
  match pauses with
  | [] -> false
  | days :: later ->
      email s.customer (Printf.sprintf "Your payment failed. We will try again in %d days." days);
      Flow.sleep (Time.days days);
      collect s later

let main s =
  if Flow.race (fun () -> stop (); true) (fun () -> Flow.sleep_until (due s); false) then Stopped s.paid_months
  else if collect s [ 2; 5 ] then Flow.restart { s with paid_months = s.paid_months + 1 }
  else (email s.customer "Your subscription has ended."; Unpaid s.paid_months)

let plan =
  { customer = "c1"; price = Decimal.of_string "9.99"; zone = "Europe/Paris"; paid_months = 0;
    first = { Time.year = 2000; month = 1; day = 31 } }

let[@test] a_short_month_does_not_move_the_day () =
  (Time.date ~zone:plan.zone (due { plan with paid_months = 2 })).Time.day = 31

let[@test] three_refusals_end_it () =
  Test.fake charge (fun _ _ -> false);
  Test.fake email (fun _ _ -> ());
  main plan = Unpaid 0 && Test.calls charge = 3
