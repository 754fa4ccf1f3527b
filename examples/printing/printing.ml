(* A print farm. The parts of a job are sliced in parallel; each is then printed on one of the farm's printers, which
   all runs share. A print cannot be taken back, so it is never started twice.

     tarry run printing.ml '["base.stl", "lid.stl"]' --task 'slice=cat' --task 'print=cat >/dev/null' --task 'discard=true' *)

type result = Printed of string | Check_the_printer of string

external slice : string -> string = "slice" [@@retry 2] [@@timeout "10m"]
external discard : string -> unit = "discard" [@@retry 5]
external print : string -> unit = "print" [@@at_most_once]

let printers = 2

let prepare model =
  let toolpath = slice model in
  Flow.on_undo (fun () -> discard toolpath);
  toolpath

let make toolpath =
  Flow.with_permit ~name:"printers" ~key:"farm" ~limit:printers (fun () ->
      match print toolpath with
      | () -> Printed toolpath
      | exception (Task_unknown _ | Task_failed _) -> Check_the_printer toolpath)

let main models =
  let toolpaths = Flow.map ~limit:4 prepare models in
  Flow.commit (fun () -> Flow.map make toolpaths)

let[@test] every_part_is_printed_in_order () =
  Test.fake slice (fun model -> model ^ ".gcode");
  Test.fake print (fun _ -> Flow.sleep (Time.hours 3));
  main [ "a"; "b"; "c" ] = [ Printed "a.gcode"; Printed "b.gcode"; Printed "c.gcode" ]

let[@test] nothing_is_printed_if_a_part_cannot_be_sliced () =
  Test.fake slice (fun model -> if model = "bad" then failwith "not a solid" else model);
  Test.fake discard ignore;
  Test.fake print ignore;
  match Flow.scope (fun () -> main [ "good"; "bad" ]) with
  | _ -> false
  | exception Task_failed _ -> Test.calls print = 0 && Test.calls discard = 1
