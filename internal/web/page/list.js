// The list of runs: one page of it, kept fresh.

import { follow, parse, request } from "./api.js";
import { badge, baseName, el, fill, moment, number, runLink } from "./dom.js";

const states = ["running", "waiting", "stuck", "done", "failed", "cancelled"];

export function listView(signal, filters) {
  const tabs = el("nav.tabs"), table = el("section.card.flush"), pages = el("nav.pages");
  const address = (changes) => {
    const changed = Object.entries({ ...Object.fromEntries(filters), after: "", ...changes });
    return `#/?${new URLSearchParams(changed.filter(([, value]) => value))}`;
  };

  let shown;
  const refresh = follow(signal, async () => {
    const query = String(filters), text = await request(`runs?${query}`, { signal });
    if (query + text === shown) return;
    shown = query + text;
    const { runs, next } = parse(text);
    fill(tabs, ["", ...states].map((state) =>
      el("a", { href: address({ state }), ariaCurrent: state === (filters.get("state") ?? "") }, state || "all")));
    fill(table, runs.length ? runTable(runs) : nothing(query));
    fill(pages,
      filters.has("after") && el("a.button", { href: address({}) }, "Newest"),
      next && el("a.button", { href: address({ after: next }), rel: "next" }, "Older"));
  });

  // Typing changes the address without routing, which would take the focus away.
  let typing;
  const search = (name, placeholder) => el("input", {
    type: "search", name, placeholder, ariaLabel: placeholder, value: filters.get(name) ?? "",
    oninput: ({ target }) => {
      history.replaceState(null, "", address({ [name]: target.value }));
      filters = new URLSearchParams(location.hash.split("?")[1]);
      clearTimeout(typing);
      typing = setTimeout(refresh, 150);
    },
  });
  const parent = filters.get("parent");
  return [
    el("div.heading", {}, el("h1", {}, parent ? ["Children of ", runLink(parent)] : "Runs")),
    el("div.row.filters", {}, tabs, search("prefix", "ID begins with"), search("program", "Program")),
    table, pages,
  ];
}

function runTable(runs) {
  return el("table.runs", {},
    el("thead", {}, el("tr", {}, ["Run", "State", "Program", "Steps", "Started", "Updated"].map((name) => el("th", {}, name)))),
    el("tbody", {}, runs.map((run) => el("tr", {}, [
      runLink(run.id), badge(run.state), [baseName(run.file), el("span.faint", {}, ` ${run.entry}`)],
      number(run.steps), moment(run.created), moment(run.updated),
    ].map((cell) => el("td", {}, cell))))));
}

function nothing(query) {
  if (query) return el("p.empty", {}, "No run matches.");
  return el("div.empty", {}, el("p", {}, "There are no runs yet. This starts one:"), el("pre.value", {},
    `curl ${new URL("api/runs", location.href)} -H "Authorization: Bearer $TARRY_TOKEN" \\\n` +
    `  -d '{"program": "NAME", "id": "first", "args": []}'`));
}
