// Canonical JSON, as internal/document/canonjson writes it.

/**
 * Reads JSON and keeps every digit of an integer.
 * @param {string} text
 * @returns {unknown}
 */
export function parse(text) {
  /** @type {(name: string, value: unknown, context?: {source: string}) => unknown} */
  const exact = (_, value, context) => {
    if (typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
    if (!context) throw new Error("This browser rounds the action's large integers.");
    return BigInt(context.source);
  };
  return JSON.parse(text.replace(/^\ufeff/, ""), exact);
}

/**
 * @param {unknown} value
 * @returns {string}
 */
export function canonical(value) {
  if (typeof value === "string") {
    return JSON.stringify(value).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  }
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (typeof value !== "object" || value === null) return String(value);
  const members = Object.entries(value).sort(([a], [b]) => byCodePoint(a, b));
  return `{${members.map(([name, member]) => `${canonical(name)}:${canonical(member)}`).join(",")}}`;
}

/**
 * JavaScript's own order is by UTF-16 unit, which differs above U+FFFF.
 * @param {string} a
 * @param {string} b
 * @returns {number}
 */
function byCodePoint(a, b) {
  let i = 0;
  while (i < a.length && a[i] === b[i]) i++;
  return (a.codePointAt(i) ?? -1) - (b.codePointAt(i) ?? -1);
}
