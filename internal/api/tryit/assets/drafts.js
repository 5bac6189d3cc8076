// Keeps what people write in their browser. A tab's own copy is read first, so that two tabs do not trade drafts
// on a reload. The shared copy outlasts the tab.

import { UndoHistory } from "./undo.js";

const stores = /** @type {const} */ (["sessionStorage", "localStorage"]);
const prefix = "writ.try.";

/**
 * @param {string} name
 * @returns {string | null}
 */
export function recall(name) {
  try {
    return sessionStorage.getItem(prefix + name) ?? localStorage.getItem(prefix + name);
  } catch {
    return null;
  }
}

/**
 * @param {string} name
 * @param {string | null} text Null forgets it.
 * @returns {boolean} False if the browser's storage is full or turned off.
 */
export function keep(name, text) {
  try {
    for (const store of stores) {
      if (text === null) window[store].removeItem(prefix + name);
      else window[store].setItem(prefix + name, text);
    }
    return true;
  } catch {
    return text === null;
  }
}

/** A starter's mandate or action, as a person has edited it. */
export class Draft extends UndoHistory {
  saved = true;

  /**
   * @param {string} name
   * @param {string} original
   */
  constructor(name, original) {
    super(recall(name) ?? original);
    this.name = name;
    this.original = original;
  }

  /** An unedited text is not kept, so that a newer server's starter takes its place. */
  save() {
    this.saved = keep(this.name, this.now.text === this.original ? null : this.now.text);
  }
}
