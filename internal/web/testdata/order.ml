type order = { sku : string; count : int; email : string }

external reserve : string -> int -> int = "reserve"
external release : string -> unit = "release"
external charge : int -> string = "charge" [@@retry 3] [@@backoff "100ms"]
external screen : string -> int = "screen"
external approve : unit -> bool = "approve" [@@signal]

let main order =
  let cents = reserve order.sku order.count in
  Flow.on_undo (fun () -> release order.sku);
  let receipt, risk = Flow.both (fun () -> charge cents) (fun () -> screen order.email) in
  match Flow.timeout (Time.hours 48) (fun () -> approve ()) with
  | Some true -> Printf.sprintf "paid %d, receipt %s, risk %d" cents receipt risk
  | Some false | None -> failwith ("refused " ^ order.sku)
