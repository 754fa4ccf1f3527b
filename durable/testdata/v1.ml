(* The runs in v1.db and v1.sql are of this program. *)
external act : string -> string = "act"
external again : string -> string = "act" [@@retry 1] [@@backoff "1s"]
external undo : string -> unit = "undo"
external go : unit -> int = "go" [@@signal]
external vote : string -> int = "vote" [@@signal]

let stock = Stm.shared "stock" 0
let step name = let r = act name in Flow.on_undo (fun () -> undo r); r

let work name = ignore (step name); go ()
external child : string -> int = "work" [@@run]

let busy () =
  Flow.status ("busy", 1);
  Stm.atomic (fun () -> Stm.set (Stm.at stock "pens") 3);
  let waits = [
    (fun () -> Flow.sleep (Time.seconds 1); 1);
    (fun () -> Option.value (Flow.timeout (Time.days 1_000_000) go) ~default:0);
    (fun () -> child "child");
    (fun () -> Stm.atomic (fun () -> let n = Stm.get (Stm.at stock "ink") in Stm.check (n > 0); n));
    (fun () -> String.length (act "cut off"));
    (fun () -> String.length (again "flaky"));
  ] in
  let results = Flow.map (fun wait -> wait ()) waits in
  results @ [vote "ann"]

let large n =
  let held = List.init n (fun i -> String.make 40 'x' ^ string_of_int i) in
  let replies = List.map step ["a"; "b"; "c"] in
  go () + List.length (replies @ held)

let rec count n = if n = 0 then 0 else 1 + count (n - 1)
let stuck n = ignore (step "before"); count n

let ends ok = if ok then step "done" else failwith "no"
