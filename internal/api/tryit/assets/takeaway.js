// Copies or downloads an editor's text, and says what to run on the file.

import { button, el, fill, find } from "/assets/dom.js";

/** @import { Editor } from "./editor.js" */

/** @typedef {{file: string, commands: string[], remark?: string}} Next A file, and what to run in its folder. */

/** @type {(starter: string) => Next} */
export const nextForMandate = (starter) => ({
  file: `${starter}.yaml`,
  commands: [
    `writ validate --strict ${starter}.yaml`,
    `writ init --template ${starter} mandates/ && mv ${starter}.yaml mandates/`,
    "writ test mandates/",
    "writ serve --mandates mandates/",
  ],
  remark: "The second line puts it beside the starter’s tests. Edit those to say what you expect of yours.",
});

/** @type {(starter: string) => Next} */
export const nextForAction = (starter) => ({
  file: "action.json",
  commands: [`writ explain --mandate ${starter}.yaml --action action.json`],
});

/**
 * Makes an editor's Copy and Download work.
 * @param {Editor} editor
 * @param {() => Next} next
 * @returns {() => void} Closes the advice.
 */
export function offerTakeaway(editor, next) {
  const box = find(".next", HTMLElement, editor.card);
  const close = () => fill(box);
  /** @type {(done: string) => void} */
  const advise = (done) => fill(
    box,
    el("div", "row apart", el("p", "", done), button("link", "Close", () => {
      close();
      editor.area.focus({ preventScroll: true });
    })),
    el("pre", "", next().commands.join("\n")),
    next().remark && el("p", "muted", next().remark),
  );

  find(".copy", HTMLElement, editor.card).addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(editor.text);
      advise(`Copied. Save it as ${next().file}, then run:`);
    } catch {
      // A page served over plain HTTP, other than from localhost, has no clipboard.
      editor.area.focus();
      editor.area.select();
      advise(`The browser would not copy it, so it is selected. Copy it, save it as ${next().file}, then run:`);
    }
  });
  find(".download", HTMLElement, editor.card).addEventListener("click", () => {
    const href = URL.createObjectURL(new Blob([editor.text], { type: "application/octet-stream" }));
    Object.assign(el("a", ""), { href, download: next().file }).click();
    // Some browsers read the file only after the person has agreed to save it.
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    advise(`Downloaded as ${next().file}. In its folder, run:`);
  });
  return close;
}
