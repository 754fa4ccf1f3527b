let stock = Stm.shared "stock" 0

let main sku =
  Stm.atomic (fun () ->
      let left = Stm.get (Stm.at stock sku) in
      Stm.check (left > 0);
      left)
