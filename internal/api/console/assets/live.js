// Keeps a page up to date, and says so when it is not.
//
// Over HTTP/1.1 a browser has six connections to a server for all its tabs, so they share one stream: the tab that holds a
// lock reads it, and tells the others. A tab takes the lock when it opens or comes into view. It thereby gets a fresh list,
// and never depends on a tab that the browser has put to sleep. When the holder closes, the next in line takes over.

import { el, fill, find } from "/assets/dom.js";
import { call, isSignedOut, messageOf, whenBack } from "./api.js";

/** @import { Row } from "./api.js" */
/** @typedef {{pending?: Row[], name?: string, row?: Row, trouble?: string}} News With no field, it is a sign of life. */

const shared = "writ-events";
/** The server is never quiet for 20 seconds. */
const silenceMs = 40_000;

/** @type {(text: string) => void} */
export const announce = (text) => fill(find("#connection", HTMLElement), text && el("p", "notice warn", text));

let startAfresh = () => announce("");
let recovering = false;

/**
 * Says that a read failed. Once the server answers again, the warning goes and `follow` calls its `onReady`.
 * @param {string} text
 */
export function warn(text) {
  announce(text);
  if (recovering) return;
  recovering = true;
  whenBack(() => {
    recovering = false;
    startAfresh();
  });
}

/**
 * Reads the stream, and reconnects, until the signal.
 * @param {(news: News) => void} tell
 * @param {AbortSignal} signal
 * @param {number} [failures]
 */
function read(tell, signal, failures = 0) {
  if (signal.aborted) return;
  const source = new EventSource("/approvals/api/events");
  let pending = /** @type {Row[] | null} */ ([]);
  let timer = setTimeout(lost, silenceMs);

  function close() {
    source.close();
    clearTimeout(timer);
    signal.removeEventListener("abort", close);
  }

  async function lost() {
    close();
    try {
      await call("session");
      if (failures) tell({ trouble: "Live updates are interrupted, so this page may be out of date. Trying again…" });
      else return read(tell, signal, 1);
    } catch (error) {
      if (isSignedOut(error)) return location.reload();
      tell({ trouble: `${messageOf(error)} This page may be out of date. Trying again…` });
    }
    whenBack(() => read(tell, signal, failures + 1));
  }

  /** @type {(event: string, act: (data: any) => void) => void} */
  const on = (event, act) => source.addEventListener(event, ({ data }) => {
    clearTimeout(timer);
    timer = setTimeout(lost, silenceMs);
    act(JSON.parse(data));
  });
  on("request", (row) => (pending ? pending.push(row) : tell({ row })));
  on("ready", ({ name }) => {
    tell({ pending: pending ?? [], name });
    pending = null;
  });
  on("beat", () => {
    failures = 0;
    tell({});
  });
  source.addEventListener("error", lost);
  signal.addEventListener("abort", close);
}

/**
 * @param {(pending: Row[]) => void} onReady Gets all that is pending, at each connection.
 * @param {(row: Row) => void} onChange
 * @param {{whileHidden: boolean}} options Without `whileHidden`, a hidden tab catches up when it is shown.
 */
export function follow(onReady, onChange, { whileHidden }) {
  const channel = new BroadcastChannel(shared);
  // Only a secure origin has locks. Elsewhere each tab reads for itself, and only while it is in view.
  const sharing = "locks" in navigator;
  const resting = () => document.hidden && !(whileHidden && sharing);
  let place = new AbortController();
  let [newest, timer] = [0, 0];

  /** @param {News & {since: number}} news `since` orders the holders, so that a late word from an earlier one is dropped. */
  function hear({ since, pending, name, row, trouble }) {
    if (since < newest || resting()) return;
    newest = since;
    expectNews();
    if (trouble) announce(trouble);
    if (row) onChange(row);
    if (!pending) return;
    // Someone else has signed in, in another tab.
    if (name !== find("#account .name", HTMLElement).textContent) return location.reload();
    announce("");
    onReady([...pending]);
  }

  function expectNews() {
    clearTimeout(timer);
    timer = setTimeout(() => join(true), 1.25 * silenceMs);
  }

  /** @param {boolean} steal Whether to take the lock at once, or wait in line. */
  function join(steal) {
    place.abort();
    if (resting()) return;
    const { signal } = (place = new AbortController());
    const hold = () => new Promise((release) => {
      if (signal.aborted) return release(null);
      signal.addEventListener("abort", release);
      const since = Math.max(Date.now(), newest + 1);
      read((news) => {
        if (signal.aborted) return;
        if (sharing) channel.postMessage({ ...news, since });
        hear({ ...news, since });
      }, signal);
    });
    expectNews();
    if (!sharing) return void hold();
    navigator.locks.request(shared, steal ? { steal } : { signal }, hold).catch((error) => {
      if (signal.aborted) return;
      if (error.name === "AbortError") join(false); // another tab took it
      else void hold(); // the browser's settings forbid locks
    });
  }

  channel.addEventListener("message", ({ data }) => hear(data));
  document.addEventListener("visibilitychange", () => (!document.hidden || resting()) && join(true));
  startAfresh = () => join(true);
  join(true);
}
