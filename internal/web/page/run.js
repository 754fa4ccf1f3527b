// One run: its facts, what can be done to it, its source and its timeline.

import { follow, parse, request, runPath } from "./api.js";
import { badge, baseName, card, el, facts, fill, json, moment, number, runLink } from "./dom.js";
import { sourceView } from "./source.js";
import { timelineView } from "./timeline.js";

const examples = new Map([["unit", "null"], ["bool", "true"], ["string", '""']]);

const ended = (run) => ["done", "failed", "cancelled"].includes(run.state);

export function runView(signal, id) {
  document.title = `${id} · Tarry`;
  const path = runPath(id), state = el("span"), actions = el("div.row.actions"), summary = el("div"), dialog = el("dialog");
  let events = 1000, shown;
  const source = sourceView(), timeline = timelineView(() => { events = 0; refresh(); });

  const send = async (action, body) => {
    await request(`${path}/${action}`, { method: "POST", body });
    refresh();
    setTimeout(refresh, 250); // by when a worker has most often applied it
  };
  const refresh = follow(signal, async () => {
    let text;
    try {
      text = await request(`${path}?events=${events}`, { signal });
    } catch (error) {
      if (error.status !== 404) throw error;
      fill(summary, el("p.card.empty", {}, "There is no such run."));
      return true;
    }
    if (text === shown) return timeline.advance();
    const run = parse(text), inside = parse(await request(`${path}/inspection`, { signal }));
    shown = text;
    fill(state, badge(run.state));
    fill(actions, !ended(run) && [
      inside.signals.length > 0 &&
        el("button.primary", { name: "signal", onclick: () => askSignal(dialog, run, inside.signals, send) }, "Signal…"),
      el("button.danger", { name: "cancel", onclick: () => askCancel(dialog, send) }, "Cancel run…"),
    ]);
    fill(summary, overview(run, inside), outcome(run));
    source.update(run, inside);
    timeline.update(run, ended(run));
    return !ended(run);
  });
  return [el("div.heading", {}, el("h1.id", {}, id), state, actions), summary, source.element, timeline.element, dialog];
}

function overview(run, { bound, unreadable }) {
  const children = run.pending.some((wait) => wait.kind === "child") ||
    run.journal.some((line) => line.event === "spawned");
  const proviso = bound?.final || ended(run) ? "" : " so far";
  return el("section.card.overview", {}, facts(
    ["Program", [baseName(run.file), el("span.faint", {}, ` ${run.entry}`)]],
    ["Parent", run.parent && runLink(run.parent)],
    ["Children", children && el("a", { href: `#/?${new URLSearchParams({ parent: run.id })}` }, "list them")],
    ["Started", moment(run.created)],
    ["Updated", moment(run.updated)],
    ["Steps", [number(run.steps), bound && el("span.faint", {}, ` of at most ${number(bound.steps)}${proviso}`)]],
    ["Bound", bound ? el("code.bound", {}, bound.formula) : !unreadable && "none is certified"],
    ["Status", run.status !== null && run.status !== undefined && json(run.status)],
  ), unreadable && el("p.complaint", {}, unreadable));
}

function outcome(run) {
  return [
    run.state === "done" && card("Result", json(run.result)),
    run.error && run.state !== "cancelled" &&
      card(run.state === "stuck" ? "Stuck, with nothing lost" : "Failure", el("pre.value.complaint", {}, run.error.message)),
    run.failed_undos?.length > 0 &&
      card("Undo entries that failed", run.failed_undos.map((message) => el("pre.value.complaint", {}, message))),
  ];
}

/** Opens a form, which stays open to show why act failed. */
function ask(dialog, title, fields, button, act) {
  const complaint = el("p.complaint", { role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    button.disabled = true;
    try {
      await act();
      dialog.close();
    } catch (error) {
      fill(complaint, error.message);
    }
    button.disabled = false;
  };
  fill(dialog, el("form", { onsubmit }, el("h2", {}, title), fields, complaint,
    el("div.row.actions", {}, el("button", { type: "button", onclick: () => dialog.close() }, "Close"), button)));
  dialog.showModal();
}

function askCancel(dialog, send) {
  ask(dialog, "Cancel this run?", el("p", {}, "Its tasks are asked to stop, and its undo entries run. There is no way back."),
    el("button.danger", { name: "confirm" }, "Cancel the run"), () => send("cancel"));
}

function askSignal(dialog, run, signals, send) {
  const awaited = run.pending.filter((wait) => wait.kind === "signal");
  const name = el("select", { name: "name" }, signals.map((s) => el("option", { value: s.name }, s.name)));
  const key = el("input", { name: "key" }), keyLabel = el("label", {}, "Key", key);
  const value = el("textarea", { name: "value", rows: 4, spellcheck: false }), type = el("code");
  name.onchange = () => {
    const chosen = signals[name.selectedIndex], wait = awaited.find((w) => w.name === chosen.name);
    keyLabel.hidden = !chosen.keyed;
    key.value = chosen.keyed && wait ? [wait.argument].flat()[0] : "";
    value.value = examples.get(chosen.type) ?? "";
    fill(type, chosen.type);
  };
  name.selectedIndex = Math.max(signals.findIndex((s) => s.name === awaited[0]?.name), 0);
  name.onchange();
  const fields = [el("label", {}, "Signal", name), keyLabel, el("label", {}, el("span", {}, "Value, as JSON: ", type), value)];
  ask(dialog, "Send a signal", fields, el("button.primary", { name: "confirm" }, "Send"), () => {
    JSON.parse(value.value); // only to check it: the text is sent as typed, so that no number is rounded
    return send("signal", `{"name":${JSON.stringify(name.value)},"key":${JSON.stringify(key.value)},"value":${value.value}}`);
  });
}
