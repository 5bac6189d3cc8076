// Undo and redo for one text. A browser has one history for the whole page, and replays it at the old offsets
// on whatever a script has put in a field since, so the editors cannot use it.

/** @typedef {{text: string, start: number, end: number}} Snapshot A text and its selection. */

/** The oldest steps are dropped past this many characters in all. */
const mostCharacters = 20_000_000;

export class UndoHistory {
  #past = /** @type {Snapshot[]} */ ([]);
  #undone = /** @type {Snapshot[]} */ ([]);
  #run = "";

  /** @param {string} text */
  constructor(text) {
    /** @type {Snapshot} */
    this.now = { text, start: 0, end: 0 };
  }

  /**
   * Notes the selection that an edit is about to replace. Moving the caret ends a run of typing.
   * @param {number} start
   * @param {number} end
   */
  select(start, end) {
    if (start !== this.now.start || end !== this.now.end) this.#run = "";
    this.now = { text: this.now.text, start, end };
  }

  /**
   * @param {Snapshot} next
   * @param {string} run Edits in a row with the same run, unless it is empty, are undone together.
   */
  record(next, run) {
    if (next.text === this.now.text) return;
    if (!run || run !== this.#run) this.#past.push(this.now);
    [this.now, this.#run, this.#undone] = [next, run, []];
    let size = this.#past.reduce((sum, { text }) => sum + text.length, 0);
    while (size > mostCharacters && this.#past.length > 1) size -= this.#past.shift()?.text.length ?? 0;
  }

  /** @param {"undo" | "redo"} way */
  step(way) {
    const [from, to] = way === "undo" ? [this.#past, this.#undone] : [this.#undone, this.#past];
    const next = from.pop();
    if (!next) return;
    to.push(this.now);
    [this.now, this.#run] = [next, ""];
  }
}
