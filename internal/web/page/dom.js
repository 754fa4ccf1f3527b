// Elements and formats. Everything on the page is made by el, which can only add text as text.

/** Makes an element from a name such as "td.number", its properties, and its children, of which false ones are dropped. */
export function el(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  return fill(element, children);
}

export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

export const card = (title, ...children) => el("section.card", {}, el("h2", {}, title), children);
export const badge = (state) => el(`span.badge.${state}`, {}, state);
export const runLink = (id) => el("a.id", { href: `#/runs/${encodeURIComponent(id)}` }, id);
export const baseName = (file) => file.split(/[\\/]/).pop();
export const clip = (text, most) => (text.length > most ? `${text.slice(0, most)}…` : text);
export const number = (n) => BigInt(n.rawJSON ?? n).toLocaleString("en");
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const oneLine = (value) => (value === undefined || value === null ? "" : clip(JSON.stringify(value), 200));

export function json(value) {
  const short = JSON.stringify(value);
  return el("pre.value", {}, clip(short.length > 70 ? JSON.stringify(value, null, 2) : short, 20_000));
}

/** Lists [term, description] pairs, but for those that have no description. */
export function facts(...pairs) {
  return el("dl", {}, pairs.filter(([, what]) => what).map(([term, what]) =>
    el("div", {}, el("dt", {}, term), el("dd", {}, what))));
}

const units = [["d", 86_400_000], ["h", 3_600_000], ["min", 60_000], ["s", 1000]];

export function duration(ms) {
  const [unit, size] = units.find(([, size]) => ms >= size) ?? ["ms", 1];
  const amount = Math.max(ms, 0) / size;
  return `${amount < 10 ? Number(amount.toFixed(1)) : Math.round(amount)} ${unit}`;
}

/** Makes a time that is shown relative to now, and that tick keeps so. */
export function moment(stamp) {
  return retell(el("time", { dateTime: stamp, title: new Date(stamp).toLocaleString() }));
}

export const tick = () => document.querySelectorAll("time").forEach(retell);

function retell(time) {
  const ahead = Math.round((Date.parse(time.dateTime) - Date.now()) / 1000) * 1000;
  const text = ahead === 0 ? "just now" : ahead > 0 ? `in ${duration(ahead)}` : `${duration(-ahead)} ago`;
  if (time.textContent !== text) time.textContent = text;
  return time;
}
