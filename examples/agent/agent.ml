(* A language model that calls tools until it has an answer, within a number of turns and a budget of tokens. After a
   crash the conversation carries on, and no finished call is paid for again.

     tarry run agent.ml 'What is 6 times 7?' 5000 --task 'model=./model.sh' --task 'tool=./tool.sh' *)

type message = { role : string; text : string }
type step = Answer of string | Use of { tool : string; input : string }
type reply = { step : step; tokens : int }
type outcome = Answered of string | Out_of_tokens | Out_of_turns

external model : message list -> reply = "model" [@@retry 4] [@@timeout "2m"]
external tool : string -> string -> string = "tool" [@@timeout "30s"]

let use name input = try tool name input with Task_failed (_, why) -> "The tool failed: " ^ why

let rec converse history ~turns ~tokens =
  if turns <= 0 then Out_of_turns
  else if tokens <= 0 then Out_of_tokens
  else
    let reply = model (List.rev history) in
    match reply.step with
    | Answer text -> Answered text
    | Use { tool; input } ->
        Flow.status ("using " ^ tool);
        let asked = { role = "assistant"; text = tool ^ ": " ^ input } in
        let result = { role = "tool"; text = use tool input } in
        converse (result :: asked :: history) ~turns:(turns - 1) ~tokens:(tokens - reply.tokens)

let main question budget = converse [ { role = "user"; text = question } ] ~turns:20 ~tokens:budget

let[@test] the_model_sees_what_the_tool_said () =
  Test.fake tool (fun _ _ -> "42");
  Test.fake model (function
    | [ _ ] -> { step = Use { tool = "calculator"; input = "6 * 7" }; tokens = 100 }
    | history -> { step = Answer (List.nth history 2).text; tokens = 100 });
  main "What is 6 times 7?" 1000 = Answered "42"

let[@test] a_model_that_never_answers_is_cut_off () =
  Test.fake tool (fun _ _ -> failwith "down");
  Test.fake model (fun _ -> { step = Use { tool = "search"; input = "" }; tokens = 300 });
  main "?" 1000 = Out_of_tokens && Test.calls model = 4
