// Draws refusals and requests over time. Each has its own plot and scale, since one may be a thousand times the other.

import { el } from "/assets/dom.js";
import { link } from "./parts.js";
import { between, pathTo } from "./scope.js";

/** @typedef {{from: Date, to: Date, counts: number[]}} Bar */

export const hourMs = 3_600_000;

const series = /** @type {const} */ ([
  { name: "Refusals", one: "refusal", page: "refusals" },
  { name: "Requests", one: "request", page: "history" },
]);

/** @type {(n: number, one: string) => string} */
export const counted = (n, one) => `${n.toLocaleString()} ${one}${n === 1 ? "" : "s"}`;

/**
 * Gathers hours into bars. An hour belongs to the day in which it starts, so a day may have 23 or 25.
 * @param {Date} since
 * @param {number[][]} hours
 * @param {boolean} daily
 * @returns {Bar[]}
 */
function barsOf(since, hours, daily) {
  /** @type {Bar[]} */
  const bars = [];
  for (const [i, counts] of hours.entries()) {
    const [from, to, last] = [new Date(+since + i * hourMs), new Date(+since + (i + 1) * hourMs), bars.at(-1)];
    if (daily && last?.from.getDate() === from.getDate()) Object.assign(last, { to, counts: counts.map((n, k) => n + last.counts[k]) });
    else bars.push({ from, to, counts });
  }
  return bars;
}

/** @type {(most: number) => number} The top of a scale: a round number whose half is whole. */
function topOf(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  return power * ([1, 1.2, 1.6, 2, 3, 4, 6, 8].find((k) => k * power >= Math.max(most, 1) && (k * power) % 2 === 0) ?? 10);
}

/**
 * The plots are one picture to a screen reader. The table has the same figures and links, for it, a keyboard or a finger.
 * @param {Date} since
 * @param {number[][]} hours
 * @param {boolean} daily
 * @returns {HTMLElement[]}
 */
export function chart(since, hours, daily) {
  const bars = barsOf(since, hours, daily);
  /** @type {(bar: Bar, weekday?: "short") => string} */
  const label = ({ from }, weekday) =>
    from.toLocaleString([], daily ? { weekday, month: "short", day: "numeric" } : { weekday, hour: "numeric", minute: "2-digit" });
  /** @type {(bar: Bar, k: number) => string} */
  const path = (bar, k) => pathTo(series[k].page, between(bar.from, bar.to));

  const plots = series.map(({ name, one }, k) => {
    const peak = bars.reduce((a, b) => (b.counts[k] > a.counts[k] ? b : a));
    const top = topOf(peak.counts[k]);
    const columns = bars.map((bar) => {
      if (!bar.counts[k]) return el("span", "");
      const filled = el("span", "");
      filled.style.height = `${(100 * bar.counts[k]) / top}%`;
      return Object.assign(link("", path(bar, k), filled), { tabIndex: -1, title: `${label(bar, "short")}: ${counted(bar.counts[k], one)}` });
    });
    const marks = [top, top / 2, 0].map((n) => el("span", "", n.toLocaleString([], { notation: "compact" })));
    const plot = el("div", `plot ${one}`, el("div", "scale", ...marks), Object.assign(el("div", "bars", ...columns), { ariaHidden: "true" }));
    const ariaLabel = peak.counts[k] ? `The most was ${counted(peak.counts[k], one)}, ${label(peak, "short")}` : `No ${one}s`;
    return el("div", "stack tight", el("h3", `key ${one}`, `${name} by ${daily ? "day" : "hour"}`), Object.assign(plot, { role: "img", ariaLabel }));
  });

  const every = bars.length > 24 ? 7 : bars.length > 7 ? 6 : 2;
  const ticks = bars.map((bar, i) => el("span", "", (bars.length - 1 - i) % every === (every > 2 ? 1 : 0) && el("span", "", label(bar))));
  /** @type {(scope: string, text: string) => HTMLElement} */
  const head = (scope, text) => Object.assign(el("th", "", text), { scope });
  const table = el("table", "",
    el("thead", "", el("tr", "", head("col", daily ? "Day" : "Hour"), ...series.map(({ name }) => head("col", name)))),
    el("tbody", "", ...[...bars].reverse().map((bar) => el("tr", "", head("row", label(bar, "short")),
      ...bar.counts.map((n, k) => el("td", "", n ? link("", path(bar, k), n.toLocaleString()) : "0"))))));
  return [
    plots[0],
    el("div", "", plots[1], Object.assign(el("div", "ticks", ...ticks), { ariaHidden: "true" })),
    el("details", "", el("summary", "", "Show as a table"), table),
  ];
}
