// Builds pages from elements and text nodes. Nothing here parses markup.

/** @typedef {Node | string | false | null | undefined} Child A string becomes text; an absent child is skipped. */

/**
 * Replaces an element's children.
 * @param {Element} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => child || []));
}

/**
 * Makes an element. The tag and the classes are the page's own, never a user's.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  fill(element, ...children);
  return element;
}

/**
 * Makes a button that submits no form.
 * @param {string} classes
 * @param {string} label
 * @param {() => void} onPress
 * @returns {HTMLButtonElement}
 */
export function button(classes, label, onPress) {
  const element = el("button", classes, label);
  element.type = "button";
  element.addEventListener("click", onPress);
  return element;
}

/**
 * Finds an element that the page must have.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [within]
 * @returns {T}
 */
export function find(selector, type, within = document) {
  const element = within.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`The page has no ${type.name} at ${selector}.`);
  return element;
}

const hidden = /[\p{C}\p{Default_Ignorable_Code_Point}\u27e8\u2800\ufffd]|(?! )\p{Z}/gu;

/**
 * Spells out each character that is invisible or changes the direction of writing, as the command line does.
 * @param {string} text One line.
 * @returns {string}
 */
export function visible(text) {
  return text.replace(hidden, (c) => `⟨U+${c.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟩`);
}

/** Tabs and the spaces that have a width: not the hair space, nor the Ogham one, which looks like a dash. */
const ordinarySpaces = /((?![\u200a\u1680])[\t\p{Zs}])/u;
const mostBlankLines = 2;

/**
 * Shows sentences, such as a note, as the command line does: like `visible`, but with their line breaks and spaces.
 * Several lines stand behind a bar, so that none can pose as the page's own.
 * @param {string} text
 * @returns {HTMLElement}
 */
export function prose(text) {
  let blank = 0;
  const lines = text.trimEnd().split(/\r?\n/).map((line, i) => {
    blank = line.trim() ? 0 : blank + 1;
    const shown = line.split(ordinarySpaces).map((piece, k) => (k % 2 ? piece : visible(piece))).join("");
    return (blank > mostBlankLines ? visible("\n") : i ? "\n" : "") + shown;
  });
  return el("span", lines.length > 1 ? "lines" : "", lines.join(""));
}
