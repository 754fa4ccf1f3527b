open Show

let t = Time.of_string
let on year month day = { Time.year; month; day }
let day (d : Time.date) = Printf.sprintf "%04d-%02d-%02d" d.year d.month d.day
let days = list day
let instants = list Time.to_string

(* Whether the dates from one on follow each other, weekdays too, and come back from their first instants. *)
let rec consecutive (d : Time.date) n =
  n = 0
  ||
  let next = Time.add_days d 1 in
  List.mem next [ { d with day = d.day + 1 }; on d.year (d.month + 1) 1; on (d.year + 1) 1 1 ]
  && Time.weekday next = (Time.weekday d mod 7) + 1
  && Time.date ~zone:"UTC" (Time.at ~zone:"UTC" next ~hour:0 ~minute:0) = next
  && consecutive next (n - 1)

let () =
  case "text" instants (fun () -> List.map t [ "2031-05-06T07:08:09+02:00"; "1969-12-31T23:59:59.1234567Z" ]);
  case "not text" bools (fun () ->
      List.map (fun s -> Time.of_string_opt s = None) [ ""; "2031-05-06"; "2031-02-29T00:00:00Z"; "2031-05-06T07:08:09" ]);
  case "of_string" Time.to_string (fun () -> t "noon");
  case "add" Time.to_string (fun () -> Time.add (t "2031-12-31T23:00:00Z") (Time.minutes 90));
  case "diff" int (fun () -> Time.to_millis (Time.diff (t "2031-01-01T00:00:00Z") (t "2031-01-01T00:00:02Z")));
  case "ordered" bools (fun () -> [ t "2031-01-01T01:00:00+02:00" < t "2031-01-01T00:00:00Z"; on 2030 12 31 < on 2031 1 1 ]);
  case "offset" ints (fun () ->
      List.map
        (fun zone -> Time.to_millis (Time.offset ~zone (t "2100-07-01T00:00:00Z")) / 60_000)
        [ "UTC"; "Asia/Kathmandu"; "America/St_Johns" ]);
  case "date" days (fun () ->
      List.map (fun zone -> Time.date ~zone (t "1969-12-31T23:59:59Z")) [ "UTC"; "Asia/Tokyo"; "Pacific/Honolulu" ]);
  List.iter
    (fun zone -> case "unknown zone" day (fun () -> Time.date ~zone (Time.of_unix_micros 0)))
    [ "Mars/Olympus"; "Local"; ""; "../UTC" ];
  case "skipped" instants (fun () ->
      [ Time.at ~zone:"America/Chicago" (on 2025 3 9) ~hour:2 ~minute:30;
        Time.at ~zone:"Europe/Berlin" (on 2025 3 30) ~hour:2 ~minute:30;
        Time.at ~zone:"Australia/Lord_Howe" (on 2025 10 5) ~hour:2 ~minute:15;
        Time.at ~zone:"Pacific/Apia" (on 2011 12 30) ~hour:12 ~minute:0 ]);
  case "repeated" instants (fun () ->
      [ Time.at ~zone:"America/Chicago" (on 2025 11 2) ~hour:1 ~minute:30;
        Time.at ~zone:"Europe/Berlin" (on 2025 10 26) ~hour:2 ~minute:30;
        Time.at ~zone:"Europe/Berlin" (on 2025 10 26) ~hour:3 ~minute:0 ]);
  case "no such hour" Time.to_string (fun () -> Time.at ~zone:"UTC" (on 2025 1 1) ~hour:24 ~minute:0);
  case "add_days" days (fun () ->
      Time.[ add_days (on 1900 2 28) 1; add_days (on 2000 3 1) (-1); add_days (on 0 1 1) 3_652_424; add_days (on 9999 12 31) (-3_652_424) ]);
  case "add_months" days (fun () -> List.map (Time.add_months (on 2028 1 31)) [ 0; 1; 13; -2; 3; -12 * 2028 ]);
  case "weekday" ints (fun () -> List.map Time.weekday [ on 1970 1 1; on 2029 1 1; on 2028 12 31; on 1 1 1 ]);
  case "no such day" int (fun () -> Time.weekday (on 2027 2 29));
  case "too late" day (fun () -> Time.add_days (on 9999 12 31) 1);
  case "too early" day (fun () -> Time.add_days (on 0 1 1) (-1));
  case "far too early" day (fun () -> Time.add_months (on 2030 1 1) min_int);
  case "consecutive" bools (fun () -> List.map (fun year -> consecutive (on year 1 1) 800) [ 0; 1899; 1999; 9996 ])
