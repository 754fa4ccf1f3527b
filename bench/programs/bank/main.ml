(* A bank of 100 accounts. Each teller moves 1 between two of them, over and over. *)
let transfer source target =
  Stm.atomic (fun () ->
      let balance = Stm.get source in
      Stm.check (balance >= 1);
      Stm.set source (balance - 1);
      Stm.set target (Stm.get target + 1))

let main tellers transfers =
  let accounts = Array.init 100 (fun _ -> Stm.make transfers) in
  let teller number () =
    for i = 1 to transfers / tellers do
      transfer accounts.((i + number) mod 100) accounts.((i * 7 + number * 13 + 1) mod 100)
    done
  in
  Flow.scope (fun () -> for number = 1 to tellers do ignore (Flow.fork (teller number)) done);
  Stm.atomic (fun () -> snd (Array.fold_left (fun (i, sum) a -> (i + 1, sum + i * Stm.get a)) (1, 0) accounts))

external measure : unit -> int = "measure"

(* Asks the host to measure memory while so many fibers are blocked, each on a variable of its own. *)
let blocked fibers =
  let gates = List.init fibers (fun _ -> Stm.make false) in
  List.iter (fun gate -> ignore (Flow.fork (fun () -> Stm.atomic (fun () -> Stm.check (Stm.get gate))))) gates;
  Flow.sleep (Time.micros 0);
  let bytes = measure () in
  Stm.atomic (fun () -> List.iter (fun gate -> Stm.set gate true) gates);
  bytes
