(* <img src=x onerror="document.title = 'markup'"> *)
external vote : string -> int = "vote" [@@signal]

let ask voter motion =
  let weight = vote voter in
  (motion, weight)

let main voter () motion = Flow.status motion; ask voter motion
