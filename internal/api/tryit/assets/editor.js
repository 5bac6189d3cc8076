import { el, fill, find } from "/assets/dom.js";

/** A plain text area with line numbers and marked lines. Tab leaves it, as it leaves any field. */
export class Editor {
  #original = "";
  #lines = 0;

  /**
   * @param {HTMLElement} card
   * @param {() => void} onEdit
   */
  constructor(card, onEdit) {
    this.card = card;
    this.area = find("textarea", HTMLTextAreaElement, card);
    this.reset = find(".reset", HTMLButtonElement, card);
    const backdrop = find(".backdrop", HTMLElement, card);
    this.area.addEventListener("scroll", () => (backdrop.style.translate = `0 ${-this.area.scrollTop}px`));
    this.area.addEventListener("input", () => {
      this.#refresh();
      onEdit();
    });
    this.reset.addEventListener("click", () => this.replace(this.#original));
  }

  /** @returns {string} */
  get text() {
    return this.area.value;
  }

  /**
   * @param {string} text
   * @param {string} original What Reset brings back.
   */
  load(text, original) {
    this.#original = original;
    this.area.value = text;
    this.area.scrollTo(0, 0);
    this.#refresh();
  }

  /**
   * Replaces the text as an edit. execCommand is the only way that lets the person undo it.
   * @param {string} text
   */
  replace(text) {
    this.area.focus();
    this.area.select();
    document.execCommand("insertText", false, text);
    this.jump(1);
  }

  /** @param {{line: number, tone: string}[]} marks */
  mark(marks) {
    const rows = marks.map(({ line, tone }) => {
      const row = el("div", `mark ${tone}`);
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
    const lines = this.text.split("\n");
    const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
    const caret = start + [...(lines[line - 1] ?? "")].slice(0, column - 1).join("").length;
    const row = parseFloat(getComputedStyle(this.area).lineHeight);
    this.area.setSelectionRange(caret, caret);
    this.area.focus({ preventScroll: true });
    this.area.scrollTo(0, line * row - this.area.clientHeight / 2);
    this.card.scrollIntoView({ block: "nearest" });
  }

  #refresh() {
    this.mark([]);
    this.reset.hidden = this.text === this.#original;
    const lines = this.text.split("\n").length;
    if (lines === this.#lines) return;
    this.#lines = lines;
    this.card.style.setProperty("--lines", String(lines));
    this.card.style.setProperty("--digits", String(Math.max(2, String(lines).length)));
    fill(find(".numbers", HTMLElement, this.card), Array.from({ length: lines }, (_, i) => i + 1).join("\n"));
  }
}
