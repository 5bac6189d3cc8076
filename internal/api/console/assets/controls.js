// The controls of a request's page. Each act has a place of its own, which it keeps when it cannot be taken, and
// places are only ever added below the others. So nothing moves or changes its meaning under a finger.

import { button, el, fill, find } from "/assets/dom.js";
import { acts } from "./acts.js";
import { draft, keep } from "./draft.js";
import { noPasskeys } from "./entry.js";
import { said } from "./parts.js";
import { supported } from "./passkey.js";
import { isOpen, verdict } from "./sheet.js";

/** @import { ActName } from "./acts.js" */
/** @import { Detail } from "./sheet.js" */

/** For this long after a change, a press is taken to have been aimed at what was there before. */
const reactionMS = 800;

/**
 * @param {"comment" | "note"} id
 * @param {string} title
 * @param {string} hint
 */
function textField(id, title, hint) {
  const input = Object.assign(el("textarea", "field"), { id, rows: 2, value: draft[id] ?? "" });
  input.addEventListener("input", () => keep({ [id]: input.value }));
  const label = Object.assign(el("label", "", el("strong", "", title), el("span", "muted", ` (${hint})`)), { htmlFor: id });
  return { input, element: el("div", "stack tight", label, input) };
}

/**
 * @param {(act: ActName, text: string) => Promise<void>} perform
 * @param {(act: ActName) => void} missed Is told of a press that was aimed before a change, and did nothing.
 */
export function makeControls(perform, missed) {
  const comment = textField("comment", "Comment", "optional, and the caller can read it");
  const note = textField("note", "How you know what happened", "required, and the caller can read it");
  note.input.required = true;
  const [standing, dialog] = [el("p", "standing"), el("dialog", "card")];
  const element = Object.assign(el("section", "card card-body stack tight controls", comment.element, standing, dialog), {
    ariaLabel: "Your answer", hidden: true,
  });
  comment.element.hidden = true;
  const buttons = /** @type {Map<ActName, HTMLButtonElement>} */ (new Map());
  let shown = /** @type {Detail | undefined} */ (undefined);
  let asking = /** @type {ActName | null} */ (null);
  let [busy, holding, changedSinceTouch, timer] = [false, false, false, 0];
  addEventListener("pointerdown", () => (changedSinceTouch = holding), true);
  addEventListener("keydown", () => (changedSinceTouch = holding), true);
  addEventListener("click", () => (changedSinceTouch = false));

  function dim() {
    for (const b of element.querySelectorAll(".act")) b.ariaDisabled = busy || holding ? "true" : null;
  }

  function hold() {
    holding = changedSinceTouch = true;
    clearTimeout(timer);
    timer = setTimeout(() => {
      holding = false;
      changedSinceTouch &&= document.body.matches(":active");
      dim();
    }, reactionMS);
    dim();
  }

  /** @type {(name: ActName) => HTMLTextAreaElement} */
  const fieldOf = (name) => (name === "done" || name === "undone" ? note : comment).input;

  /** @param {ActName} name */
  async function run(name) {
    busy = true;
    dim();
    await perform(name, fieldOf(name).value);
    busy = false;
    dim();
  }

  /** @param {ActName} name */
  function press(name) {
    const { confirm, done } = acts[name];
    // The second tap of a double one must not unsay what the first did.
    if (busy || (shown && done(shown) && !acts[name].offered(shown))) return;
    if (holding || changedSinceTouch || !shown || !acts[name].offered(shown)) return missed(name);
    if (!confirm) return void run(name);
    if (!fieldOf(name).reportValidity()) return;
    const yes = button(`button act ${acts[name].tone}`, confirm.yes, () => {
      if (holding || changedSinceTouch) return;
      dialog.close();
      run(name);
    });
    dialog.ariaLabel = confirm.title;
    fill(dialog, el("div", "card-body stack", el("h2", "", confirm.title), el("p", "", confirm.text),
      el("div", "answers", button("button neutral", "Go back", () => dialog.close()), yes)));
    asking = name;
    dialog.showModal();
    hold();
  }

  /** @param {...ActName} names */
  function rowOf(...names) {
    return el("div", "answers", ...names.map((name) => {
      const control = el("button", `button act ${acts[name].tone}`, acts[name].label);
      buttons.set(name, control);
      // The place listens, so that a tap which finds its button gone is still answered.
      const place = el("div", "place", control);
      place.dataset.label = acts[name].label;
      place.addEventListener("click", () => press(name));
      return place;
    }));
  }

  /** @type {Partial<Record<Detail["state"], HTMLElement>>} */
  const rows = {
    pending: el("div", "stack tight", !supported && noPasskeys(), rowOf("reject", "approve")),
    approved: rowOf("withdraw"),
    granted: el("div", "stack tight settle", note.element, rowOf("undone", "done")),
  };

  return {
    element,

    /**
     * @param {Detail} d
     * @param {boolean} changed Whether it differs from the last in what a choice rests on.
     */
    offer(d, changed) {
      shown = d;
      const row = rows[d.state];
      if (row && !element.contains(row)) element.append(row);
      comment.element.hidden &&= !isOpen(d) && !comment.input.value;
      element.hidden &&= !row && comment.element.hidden;
      [comment.input.readOnly, note.input.readOnly] = [!isOpen(d), d.state !== "granted"];
      for (const [name, control] of buttons) control.classList.toggle("gone", !acts[name].offered(d));
      const { tone, label } = verdict(d);
      const by = (d.answers ?? []).filter((a) => !a.void && a.approved !== (d.state === "rejected")).map((a) => a.approver);
      const verb = d.state === "rejected" || d.state === "approved" ? "by " : "approved by ";
      fill(standing, el("span", `badge ${tone}`, label), d.repeats && el("span", "badge warn", "Repeat"),
        by.length > 0 && el("span", "muted small", verb, said(by.join(", "))));
      if (!changed) return;
      hold();
      if (dialog.open && asking) {
        dialog.close();
        missed(asking);
      }
    },

    /** Empties the field of an act that was recorded, once. */
    clear() {
      if (!draft.last || draft.last.cleared) return;
      const field = fieldOf(draft.last.act);
      field.value = "";
      keep({ [field.id]: "", last: { ...draft.last, cleared: true } });
    },

    /**
     * Makes a change to the page, and keeps the controls where they are on the screen.
     * @param {() => void} change
     */
    steady(change) {
      const top = () => standing.getBoundingClientRect().top;
      const [box, before] = [element.getBoundingClientRect(), top()];
      change();
      if (!box.height || box.top > innerHeight || box.bottom < 0) return;
      const moved = () => top() - before;
      if (Math.abs(moved()) < 0.5) return;
      scrollBy(0, moved());
      // At either end of the page there is nothing to scroll, so room is made.
      const rest = moved();
      if (rest <= -1) {
        element.style.marginTop = `${(parseFloat(element.style.marginTop) || 0) - rest}px`;
      } else if (rest >= 1) {
        const main = find("main", HTMLElement);
        main.style.minHeight = `${innerHeight - main.getBoundingClientRect().top + rest}px`;
        scrollBy(0, rest);
      }
    },
  };
}
