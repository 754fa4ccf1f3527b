const scatter = i => i * 7368787 % 1000003;
const word = i => "w" + scatter(i) % 5000;
const mix = (total, x) => (total * 31 + x) % 1000003;
function init(n, f) { const items = []; for (let i = 0; i < n; i++) items.push(f(i)); return items; }
function sum(n, f) { let total = 0; for (let i = 0; i < n; i++) total += f(i); return total; }

function json_in(text) { return JSON.parse(text).reduce((total, o) => total + o.cents, 0); }
function json_both(text) { const orders = JSON.parse(text); for (const o of orders) o.cents *= 2; return JSON.stringify(orders); }
function json_text(text) { return JSON.stringify(JSON.parse(text)); }

function sort_ints(n) { return init(n, scatter).sort((a, b) => a - b).reduce(mix, 0); }
function sort_records(n) {
  return init(n, i => ({name: word(i), age: i % 90}))
    .sort((a, b) => a.name < b.name ? -1 : a.name > b.name ? 1 : a.age - b.age)
    .reduce((total, p) => mix(total, p.age), 0);
}
function pipeline(n) {
  const items = init(n, i => i).filter(x => x % 3 != 0).flatMap(x => [x, x + 1]);
  return items.concat(items.slice().reverse()).reduce(mix, 0);
}
function assoc(n) {
  const names = ["red", "orange", "yellow", "green", "blue", "indigo", "violet", "black"], codes = {};
  names.forEach((name, i) => codes[name] = i);
  let total = 0;
  for (let i = 0; i < n; i++) total += codes[names[i % 8]];
  return total;
}
function arrays(n) {
  const items = init(n, scatter).map(x => x % n);
  let total = 0;
  for (let i = 0; i < n; i++) total += items[items[i]];
  return total;
}
function distance(n) {
  let above = init(100, j => j);
  for (let i = 0; i < n / 100; i++) {
    const row = [i + 1];
    for (let j = 1; j < 100; j++) row.push(Math.min(row[j - 1] + 1, above[j] + 1, above[j - 1] + (i % 7 == j % 5 ? 0 : 1)));
    above = row;
  }
  return above[99];
}

function fields(n) {
  return sum(n, i => { const email = ("user" + i + "@example.com,42,gold").split(",")[0]; return email.slice(0, email.indexOf("@")).length; });
}
function cases(n) {
  const names = init(100, i => " Customer " + word(i));
  return sum(n, i => { const name = names[i % 100].trim().toUpperCase(); return name.startsWith("CUSTOMER") && name < "CUSTOMER W3" ? 1 : 0; });
}
function letters(n) {
  const text = "the quick ".repeat(n / 10);
  const shifted = init(n, i => text[i] == " " ? " " : String.fromCharCode(text.charCodeAt(i) + 1)).join("");
  let total = 0;
  for (let i = 0; i < n; i++) total = mix(total, shifted.charCodeAt(i));
  return total;
}

function table(n, key) { const t = new Map(); for (let i = 0; i < n; i++) t.set(key(i), i); return t; }
function int_keys(n) { const t = table(n, scatter); return sum(n, i => t.get(scatter(i))); }
function string_keys(n) {
  const t = new Map();
  for (let i = 0; i < n; i++) { const w = word(i); t.set(w, (t.get(w) || 0) + 1); }
  let total = 0;
  t.forEach(seen => total += seen * seen);
  return total;
}
function pair_keys(n) {
  const key = i => scatter(i) % 1000 + "," + Math.floor(scatter(i) / 1000), t = table(n, key);
  return sum(n, i => t.get(key(i)));
}
function own_order(n) {
  const t = table(n, scatter);
  return Array.from(t.keys()).sort((a, b) => b - a).reduce((total, key) => mix(total, t.get(key)), 0);
}
function sets(n) {
  const a = new Set(init(n, scatter)), b = new Set(init(n, i => scatter(i + n / 2)));
  return [...new Set([...a, ...b])].reduce((x, y) => x + y, 0) + [...a].filter(x => b.has(x)).length;
}

function formats(n) { return sum(n, i => `${"order"}: ${i} items, ${i.toString(16)}`.length); }
function places(n) { return sum(n, i => (i / 8).toFixed(2).length); }
function int_text(n) { return sum(n, i => parseInt(String(scatter(i)))); }
function float_text(n) { return sum(n, i => Math.trunc(parseFloat(String(i + 0.25)))); }

function exceptions(n) {
  const check = i => { if (i % 2 == 0) throw i; return 1; };
  return sum(n, i => { try { return check(i); } catch (e) { return 2; } });
}
function decimals(n) {
  let total = 0n;
  for (let i = 0; i < n; i++) total += (1999n * BigInt(i) * 10825n + 5000n) / 10000n;
  return Number(total % 1000003n);
}
function times(n) { return sum(n, i => new Date(Date.parse(new Date(i * 7919000).toISOString()) + 36 * 3600000).getUTCDate()); }
function matches(n) { const pattern = /^[a-z]+[0-9]*7@[a-z]+[.]com$/; return sum(n, i => pattern.test(word(i) + "@example.com") ? 1 : 0); }
function replaces(n) { return init(n, word).join(" and ").replace(/[0-9]+/g, "#").length; }
function memo(n) {
  const known = new Map();
  function paths(x, y) {
    if (x <= 0 || y <= 0) return 1;
    let count = known.get(x * 256 + y);
    if (count === undefined) known.set(x * 256 + y, count = (paths(x - 1, y) + paths(x, y - 1)) % 1000003);
    return count;
  }
  return paths(n / 200, 200);
}
