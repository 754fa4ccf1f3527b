// Chooses a view by the address: #/?FILTERS lists runs, #/runs/ID shows one, and #token=TOKEN signs in.

import { token } from "./api.js";
import { card, el, fill, tick } from "./dom.js";
import { listView } from "./list.js";
import { runView } from "./run.js";

let current = new AbortController();

function show(view) {
  current.abort();
  current = new AbortController();
  document.title = "Tarry";
  fill(document.getElementById("trouble"));
  fill(document.getElementById("view"), view(current.signal));
}

function route() {
  if (location.hash.startsWith("#token=")) {
    token.set(location.hash.slice("#token=".length));
    history.replaceState(null, "", "#/");
  }
  const [, id] = location.hash.match(/^#\/runs\/(.+)/) ?? [];
  if (!token.get()) show(() => signInView(""));
  else if (id) show((signal) => runView(signal, decodeURIComponent(id)));
  else show((signal) => listView(signal, new URLSearchParams(location.hash.split("?")[1])));
}

function signInView(complaint) {
  const input = el("input", { type: "password", name: "token", required: true, pattern: "[!-~]+", ariaLabel: "Token" });
  const onsubmit = (event) => {
    event.preventDefault();
    token.set(input.value);
    route();
  };
  return el("form.sign-in", { onsubmit }, card("Sign in",
    el("p", {}, "Give the token that ", el("code", {}, "tarry serve"), " printed, or the value of ",
      el("code", {}, "TARRY_TOKEN"), "."),
    el("div.row", {}, input, el("button.primary", {}, "Open")),
    complaint && el("p.complaint", {}, complaint)));
}

addEventListener("hashchange", route);
addEventListener("refused", () => show(() => signInView("The server does not know that token.")));
setInterval(tick, 1000);
route();
