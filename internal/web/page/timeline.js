// A run's journal as a waterfall: a row for each wait, from its beginning to its end, and one for each other event.
// Only the rows in view are in the document, so its length costs nothing.

import { card, clip, count, duration, el, facts, fill, json, oneLine } from "./dom.js";

const rowHeight = 28, rowsInView = 16;

const beginnings = { called: "task", spawned: "child", awaited: "signal", slept: "sleep" };
const endings = {
  replied: "ok", woke: "ok", signalled: "ok", failed: "bad", unknown: "bad", withdrawn: "stopped", stopped: "stopped",
};
const troubles = new Set(["raised", "stuck", "lost", "undo-failed", "refused", "abandoned"]);

const kindOf = (line) => beginnings[line.event] ?? (line.task ? "task" : line.name ? "signal" : "sleep");

/** Gathers the events of each wait. One that began before the first event shown starts where it is first mentioned. */
function rowsOf(run) {
  const rows = [], open = new Map();
  const add = (line, kind) => {
    const at = Date.parse(line.at);
    rows.push({ kind, lines: [], from: at, to: at, fiber: line.id?.replace(/-\d+$/, ""), first: line });
    return rows.at(-1);
  };
  for (const line of run.journal) {
    let row = open.get(line.id);
    if (!line.id) row = add(line, troubles.has(line.event) ? "trouble" : "event");
    else if (!row) open.set(line.id, row = add(line, kindOf(line)));
    row.lines.push(line);
    row.to = Math.max(row.to, Date.parse(line.at));
    if (line.id && (row.ending = endings[line.event])) open.delete(line.id);
  }
  for (const row of open.values()) row.ending = "open";
  for (const line of run.inbox ?? []) add(line, "queued").lines.push(line);
  return rows;
}

export function timelineView(loadAll) {
  const earlier = el("div.row.earlier"), axis = el("div.axis"), drawn = el("div.drawn"), detail = el("div.detail");
  const extent = el("div.extent", {}, drawn), port = el("div.port", { onscroll: () => draw() }, extent);
  const element = el("div.timeline", { hidden: true }, card("Timeline", earlier, axis, port, detail));
  port.style.maxHeight = `${rowHeight * rowsInView}px`;
  let rows = [], chosen, start, end, last, live;

  const place = (bar, from, to) => {
    bar.style.left = `${100 * (from - start) / (end - start)}%`;
    if (to !== undefined) bar.style.width = `${100 * (to - from) / (end - start)}%`;
    return bar;
  };
  const keyOf = (row) => row.first.id ?? row.first.at + row.first.event;
  const drawRow = (row) => {
    const { first, lines, kind, ending } = row, to = ending === "open" ? end : row.to;
    const retries = lines.filter((line) => line.event === "retrying" || line.event === "redelivered");
    const onclick = () => {
      chosen = chosen === keyOf(row) ? undefined : keyOf(row);
      draw();
      drawDetail();
    };
    const words = [kind === "queued" && "(queued)", first.name, first.key, first.message, oneLine(first.value)];
    const [name, about] = ending
      ? [first.task ?? first.name ?? "sleep", kind === "sleep" ? "" : oneLine(first.value)]
      : [first.event, words.filter(Boolean).join(" ")];
    const button = el(`button.entry.${kind}`, { onclick, ariaPressed: chosen === keyOf(row), name: keyOf(row) },
      el("span", {}, row.fiber && el("span.fiber", { title: "fiber" }, row.fiber)),
      el("span.what", {}, el("b", {}, name), " ", el("code", {}, clip(about, 200))),
      el("span.track", {},
        ending ? place(el(`span.bar.${ending}`), row.from, to) : place(el("span.point"), row.from),
        retries.slice(-50).map((line) =>
          place(el("span.retry", { title: line.message ?? line.event }), Date.parse(line.at)))),
      el("span.took", {}, ending && [
        retries.length > 0 && `${retries.length + 1} tries · `,
        ending === "ok" || ending === "open" ? "" : `${lines.at(-1).event} · `,
        duration(to - row.from), ending === "open" && "…",
      ]));
    button.style.height = `${rowHeight}px`;
    return button;
  };
  const draw = () => {
    const first = Math.max(Math.floor(port.scrollTop / rowHeight) - 4, 0);
    const focused = drawn.contains(document.activeElement) && document.activeElement.name;
    drawn.style.top = `${first * rowHeight}px`;
    fill(drawn, rows.slice(first, first + rowsInView + 8).map(drawRow));
    [...drawn.children].find((button) => button.name === focused)?.focus({ preventScroll: true });
  };
  const drawDetail = () => {
    const row = rows.find((row) => keyOf(row) === chosen);
    fill(detail, row && facts(...row.lines.slice(-50).map((line) => [
      [el("b", {}, line.event), line.attempt > 1 && ` attempt ${line.attempt}`, el("br"), line.at],
      [line.message && el("pre.value", {}, clip(line.message, 20_000)), line.value !== undefined && json(line.value)],
    ])));
  };

  /** Moves the end of the axis up to now, while the run goes on. */
  const advance = () => {
    end = Math.max(live ? Date.now() : last, last, start + 1);
    fill(axis, el("span", {}, "fiber"), el("span"), el("span.ticks", {},
      [0, 1, 2, 3, 4].map((i) => el("span", {}, i ? duration((end - start) * i / 4) : "0"))));
    draw();
  };
  const update = (run, ended) => {
    const atEnd = port.scrollTop + port.clientHeight >= port.scrollHeight - rowHeight;
    rows = rowsOf(run);
    live = !ended;
    start = rows.reduce((least, row) => Math.min(least, row.from), Infinity);
    last = rows.reduce((most, row) => Math.max(most, row.to), 0);
    element.hidden = rows.length === 0;
    if (element.hidden) return;
    fill(earlier, run.earlier_events > 0 && [
      el("span.faint", {}, `${count(run.earlier_events, "earlier event")} left out`),
      el("button", { name: "all", onclick: loadAll }, "Show all"),
    ]);
    extent.style.height = `${rows.length * rowHeight}px`;
    if (atEnd) port.scrollTop = port.scrollHeight;
    advance();
    drawDetail();
  };
  return { element, update, advance };
}
