// The page's side of the API. The token lasts as long as the tab, and travels only in a header.

export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (text) => sessionStorage.setItem("token", text),
};

export const runPath = (id) => `runs/${encodeURIComponent(id)}`;

// A click is lost if its target is redrawn while it is pressed, so replies wait a moment for the release.
let released;
addEventListener("pointerdown", () => {
  released = new Promise((resolve) => {
    addEventListener("pointerup", () => setTimeout(resolve), { once: true });
    setTimeout(resolve, 1000);
  });
});

/** Returns the text of a reply, or throws an error that has its status. */
export async function request(path, options = {}) {
  const reply = await fetch(`api/${path}`, { ...options, headers: { Authorization: `Bearer ${token.get()}` } });
  const text = await reply.text();
  await released;
  options.signal?.throwIfAborted();
  if (reply.ok) return text;
  if (reply.status === 401) dispatchEvent(new Event("refused"));
  const explained = reply.headers.get("Content-Type") === "application/json";
  throw Object.assign(new Error(explained ? JSON.parse(text).error.message : reply.statusText), { status: reply.status });
}

/** Is JSON.parse, but keeps the digits of a 64-bit integer that a JavaScript number would round. */
export function parse(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, context) =>
    typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && context ? JSON.rawJSON(context.source) : value);
}

/**
 * Calls refresh until it returns false or signal aborts: each second while the tab is in view, and less often if the
 * server is slow, so that open pages cannot swamp it. Returns a function that refreshes at once.
 */
export function follow(signal, refresh) {
  let timer, queue = Promise.resolve();
  const once = async () => {
    clearTimeout(timer);
    if (signal.aborted) return;
    const began = performance.now(), trouble = document.getElementById("trouble");
    try {
      const more = await refresh();
      trouble.textContent = "";
      if (more === false) return;
    } catch (error) {
      if (signal.aborted) return;
      trouble.textContent = error.status ? error.message : "The server does not answer. Still trying…";
    }
    if (!document.hidden) timer = setTimeout(now, Math.min(Math.max(1000, 10 * (performance.now() - began)), 30_000));
  };
  const now = () => (queue = queue.then(once));
  document.addEventListener("visibilitychange", () => document.hidden || now(), { signal });
  now();
  return now;
}
