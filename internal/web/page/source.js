// A run's source, with each line at which it waits marked, and the live variables in the margin.

import { baseName, card, clip, count, el, fill, moment, oneLine, runLink } from "./dom.js";

const context = 8; // lines kept around a mark, in a file too long to show whole
const longFile = 50, mostWaits = 4;

export function sourceView() {
  const element = el("div"), opened = new Set();
  const update = (run, inside) => {
    const marks = [...inside.marks];
    const [origin] = run.error?.stack ?? [];
    if (origin) marks.push({ ...origin, failure: run.error.message, fibers: [], variables: [] });
    const waits = new Map(run.pending.map((wait) => [wait.fiber, wait]));
    fill(element, inside.files.map((file) => {
      const open = () => {
        opened.add(file.name);
        update(run, inside);
      };
      const byLine = Map.groupBy(marks.filter((mark) => mark.file === file.name), (mark) => mark.line);
      return card(["Source ", el("span.faint", { title: file.name }, baseName(file.name))],
        listing(file.text, byLine, waits, opened.has(file.name) ? null : open));
    }), inside.omitted_fibers > 0 && el("p.faint", {}, `${count(inside.omitted_fibers, "more fiber")} not marked.`));
  };
  return { element, update };
}

/** Lines far from any mark are folded, unless there is no way to open them. */
function listing(text, byLine, waits, open) {
  const lines = tokenise(text), near = new Set(), rows = [];
  for (const line of byLine.size ? byLine.keys() : [context]) {
    for (let n = line - context; n <= line + context; n++) near.add(n);
  }
  let folded = 0;
  const unfold = () => {
    if (folded) rows.push(el("button.fold", { onclick: open }, `⋯ ${count(folded, "line")}`));
    folded = 0;
  };
  lines.forEach((tokens, i) => {
    if (open && lines.length > longFile && !near.has(i + 1)) return folded++;
    unfold();
    const marks = byLine.get(i + 1) ?? [], kind = kindOf(marks);
    const noted = marks.filter((mark) => mark.failure || mark.fibers.length || mark.variables.length)
      .sort((a, b) => Boolean(a.variables.length) - Boolean(b.variables.length));
    if (noted.length) {
      rows.push(el(`aside.${kind}`, {}, el("span.where", {}, `line ${i + 1}`), noted.map((m) => note(m, waits))));
    }
    rows.push(el(kind ? `div.line.${kind}` : "div.line", {}, el("span.number", {}, String(i + 1)),
      el("code", {}, tokens.map(([style, part]) => (style ? el(`span.${style}`, {}, part) : part)))));
  });
  unfold();
  return el(byLine.size ? "div.source.annotated" : "div.source", {}, rows);
}

function kindOf(marks) {
  if (marks.some((mark) => mark.failure)) return "fails";
  if (marks.some((mark) => mark.fibers.length)) return "waits";
  return marks.length ? "calls" : "";
}

function note(mark, waits) {
  return el("div.note", {},
    mark.failure && el("p", {}, clip(mark.failure, 300)),
    mark.fibers.slice(0, mostWaits).filter((fiber) => waits.has(fiber)).map((fiber) =>
      el("p", {}, waits.size > 1 && el("span.fiber", { title: "fiber" }, fiber), describe(waits.get(fiber)))),
    mark.fibers.length > mostWaits && el("p.faint", {}, `and ${mark.fibers.length - mostWaits} more`),
    !mark.failure && !mark.fibers.length && el("p.faint", {}, "kept until this call returns"),
    mark.variables.length > 0 && el("div.variables", {}, mark.variables.map(({ name, type, value }) =>
      [el("code.name", { title: type }, name), el("code", {}, value)])));
}

function describe(wait) {
  const call = [el("b", {}, wait.name), " ", el("code", {}, clip(oneLine(wait.argument), 60))];
  const undoing = wait.undoing && ", while undoing";
  switch (wait.kind) {
    case "sleep": return ["sleeps, and wakes ", moment(wait.due), undoing];
    case "signal": return ["waits for the signal ", call, undoing];
    case "child": return ["waits for the child ", runLink(wait.key), undoing];
    case "task": return ["waits for ", call, wait.attempt > 1 && `, attempt ${wait.attempt}`,
      !wait.started && wait.due && [", due ", moment(wait.due)], wait.progress && `: ${clip(wait.progress, 100)}`, undoing];
    default: return ["waits for ", clip(wait.watching?.join(", ") || "nothing that can change", 200), undoing];
  }
}

const keywords = new Set(("and as assert begin do done downto else end exception external false for fun function if in " +
  "include let match module of open rec struct then to true try type when with").split(" "));
const token = /\(\*|\*\)|"(?:[^"\\]|\\[^])*"|\{([a-z_]*)\|[^]*?\|\1\}|'(?:[^'\\\n]|\\[^'\n]*'?)'|[\w']+|\s+|[^]/g;

/** Returns each line as [style, text] pairs. */
function tokenise(text) {
  const lines = [[]];
  let depth = 0;
  for (const [word] of text.replace(/^\ufeff/, "").trimEnd().matchAll(token)) {
    if (word === "(*") depth++;
    const style = depth ? "comment" : styleOf(word);
    if (word === "*)" && depth) depth--;
    word.split(/\r?\n/).forEach((part, i) => {
      if (i) lines.push([]);
      const line = lines.at(-1), last = line.at(-1);
      if (last?.[0] === style) last[1] += part;
      else line.push([style, part]);
    });
  }
  return lines;
}

function styleOf(word) {
  if (keywords.has(word)) return "keyword";
  if (/^(\d|"|'.*'$|\{.)/.test(word)) return "literal";
  return /^[A-Z]/.test(word) ? "constructor" : "";
}
