import { el, fill, find } from "/assets/dom.js";
import { Draft } from "./drafts.js";

/** @typedef {{line: number, tone: string, decides?: boolean}} Mark A problem's line, or the deciding clause's. */

/** @type {Record<string, "undo" | "redo" | undefined>} */
const historyInputs = { historyUndo: "undo", historyRedo: "redo" };

/** A plain text area with line numbers and marked lines. Tab leaves it, as it leaves any field. */
export class Editor {
  #draft = new Draft("none", "");
  #lines = 0;
  #onEdit;

  /**
   * @param {HTMLElement} card
   * @param {() => void} onEdit
   */
  constructor(card, onEdit) {
    this.card = card;
    this.#onEdit = onEdit;
    const area = (this.area = find("textarea", HTMLTextAreaElement, card));
    this.reset = find(".reset", HTMLButtonElement, card);
    this.backdrop = find(".backdrop", HTMLElement, card);
    area.addEventListener("scroll", () => this.#levelBackdrop());
    // The keys are taken here because a browser whose own history is empty sends no event for them.
    area.addEventListener("keydown", (event) => this.#step(event, historyKey(event)));
    area.addEventListener("beforeinput", (event) => {
      if (event.cancelable && this.#step(event, historyInputs[event.inputType])) return;
      if (!event.isComposing) this.#draft.select(area.selectionStart, area.selectionEnd);
    });
    area.addEventListener("input", (event) => {
      const { inputType, data } = /** @type {InputEvent} */ (event);
      if (this.#step(event, historyInputs[inputType])) return;
      const typing = inputType === "insertText" ? data?.length === 1 : /Composition|deleteContent/.test(inputType);
      const run = typing ? inputType : "";
      this.#draft.record({ text: area.value, start: area.selectionStart, end: area.selectionEnd }, run);
      this.#edited();
    });
    this.reset.addEventListener("click", () => this.replace(this.#draft.original));
  }

  /** @returns {string} */
  get text() {
    return this.area.value;
  }

  /** @param {Draft} draft */
  load(draft) {
    this.#draft = draft;
    this.area.value = draft.now.text;
    this.area.readOnly = false;
    this.area.scrollTo(0, 0);
    this.#refresh();
  }

  /**
   * Replaces the text as an edit, which can be undone.
   * @param {string} text
   */
  replace(text) {
    this.#draft.record({ text, start: 0, end: 0 }, "");
    this.area.value = text;
    this.#edited();
    this.jump(1);
  }

  /** @param {Mark[]} marks */
  mark(marks) {
    const rows = marks.map(({ line, tone, decides }) => {
      const row = el("div", `mark ${tone} ${decides ? "decides" : "problem"}`);
      row.style.setProperty("--at", String(line));
      return row;
    });
    fill(find(".marks", HTMLElement, this.card), ...rows);
  }

  /**
   * Puts the caret at a place and shows it. Columns count characters from 1, as the server's do.
   * @param {number} line
   * @param {number} [column]
   */
  jump(line, column = 1) {
    const caret = this.#offset(line, column);
    this.area.setSelectionRange(caret, caret);
    this.area.focus({ preventScroll: true });
    this.#scrollTo(caret);
    this.card.scrollIntoView({ block: "nearest" });
  }

  /**
   * Scrolls the text to a place, unless someone is typing in it. The page and the caret stay where they are.
   * @param {number} line
   * @param {number} [column]
   */
  reveal(line, column = 1) {
    if (document.activeElement !== this.area) this.#scrollTo(this.#offset(line, column));
  }

  /**
   * @param {number} line
   * @param {number} column
   * @returns {number}
   */
  #offset(line, column) {
    const lines = this.text.split("\n");
    const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
    return start + [...(lines[line - 1] ?? "")].slice(0, column - 1).join("").length;
  }

  /**
   * Centres an offset in each direction in which it is not well in sight.
   * @param {number} offset
   */
  #scrollTo(offset) {
    const { area } = this;
    const lines = this.text.slice(0, offset).split("\n");
    // Tabs and other scripts have their own widths, so the start of the line is measured.
    const ruler = el("span", "ruler", lines.at(-1));
    this.backdrop.append(ruler);
    const [x, row] = [ruler.offsetWidth, parseFloat(getComputedStyle(area).lineHeight)];
    ruler.remove();
    const y = lines.length * row;
    const inSight = y - row >= area.scrollTop && y + 2 * row <= area.scrollTop + area.clientHeight;
    const left = x < area.clientWidth * 0.7 ? 0 : x - area.clientWidth / 2;
    area.scrollTo(left, inSight ? area.scrollTop : y - area.clientHeight / 2);
    this.#levelBackdrop();
  }

  #levelBackdrop() {
    this.backdrop.style.translate = `0 ${-this.area.scrollTop}px`;
  }

  /**
   * Undoes or redoes in the browser's place, and overwrites whatever the browser has already done.
   * @param {Event} event
   * @param {"undo" | "redo" | undefined} way
   * @returns {boolean} Whether the event was for that.
   */
  #step(event, way) {
    if (!way) return false;
    event.preventDefault();
    const before = this.#draft.now;
    this.#draft.step(way);
    const { text, start, end } = this.#draft.now;
    if (this.area.value !== text) this.area.value = text;
    if (this.#draft.now === before) return true;
    this.area.setSelectionRange(start, end);
    this.#edited();
    this.#scrollTo(start);
    return true;
  }

  #edited() {
    this.#draft.save();
    this.#refresh();
    this.#onEdit();
  }

  #refresh() {
    this.mark([]);
    this.reset.hidden = this.text === this.#draft.original;
    find(".unsaved", HTMLElement, this.card).hidden = this.#draft.saved;
    const lines = this.text.split("\n").length;
    if (lines === this.#lines) return;
    this.#lines = lines;
    this.card.style.setProperty("--lines", String(lines));
    this.card.style.setProperty("--digits", String(Math.max(2, String(lines).length)));
    fill(find(".numbers", HTMLElement, this.card), Array.from({ length: lines }, (_, i) => i + 1).join("\n"));
  }
}

/**
 * @param {KeyboardEvent} event
 * @returns {"undo" | "redo" | undefined}
 */
function historyKey({ key, code, ctrlKey, metaKey, altKey, shiftKey }) {
  if (!(ctrlKey || metaKey) || altKey) return undefined;
  // On a keyboard without Latin letters, shortcuts go by the key's place.
  const letter = (/^[ -~]$/.test(key) ? key : code.replace("Key", "")).toLowerCase();
  if (letter === "z") return shiftKey ? "redo" : "undo";
  return letter === "y" && ctrlKey ? "redo" : undefined;
}
