// Keeps a stream of changes open, and says so when it is not.

import { el, fill, find } from "/assets/dom.js";
import { call, isSignedOut, messageOf } from "./api.js";

/** @import { Row } from "./api.js" */

/** The server sends something every 15 seconds. */
const silenceMs = 40_000;

/** @type {(text: string) => void} */
export const warn = (text) => fill(find("#connection", HTMLElement), text && el("p", "notice warn", text));

/**
 * @param {(pending: Row[]) => void} onReady Gets all that is pending, at each connection.
 * @param {(row: Row) => void} onChange
 * @param {{whileHidden: boolean}} options A browser has six connections to a server, for all its tabs together.
 */
export function follow(onReady, onChange, { whileHidden }) {
  let source = /** @type {EventSource | null} */ (null);
  let [timer, failures] = [0, 0];

  /** @type {(act: () => void, ms: number) => void} */
  const next = (act, ms) => {
    clearTimeout(timer);
    timer = setTimeout(act, ms);
  };
  const heard = () => next(lost, silenceMs);

  async function lost() {
    source?.close();
    clearTimeout(timer);
    try {
      await call("session");
      if (failures) warn("Live updates are interrupted, so this page may be out of date. Trying again…");
    } catch (error) {
      if (isSignedOut(error)) return location.reload();
      warn(`${messageOf(error)} This page may be out of date. Trying again…`);
    }
    next(connect, Math.min(500 * 2 ** failures++, 10_000));
  }

  function connect() {
    source?.close();
    clearTimeout(timer);
    if (document.hidden && !whileHidden) return;
    let pending = /** @type {Row[] | null} */ ([]);
    source = new EventSource("/approvals/api/events");
    source.addEventListener("request", ({ data }) => {
      heard();
      if (pending) pending.push(JSON.parse(data));
      else onChange(JSON.parse(data));
    });
    source.addEventListener("ready", () => {
      heard();
      warn("");
      onReady(pending ?? []);
      [pending, failures] = [null, 0];
    });
    source.addEventListener("beat", heard);
    source.addEventListener("error", lost);
    heard();
  }

  if (!whileHidden) document.addEventListener("visibilitychange", connect);
  connect();
}
