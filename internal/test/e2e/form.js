// Drives the try-it form as a person does, by its labels.

import { after, before } from "node:test";
import { openTab, startBrowser, startServer } from "./harness.js";

/** A mandate with a shadowed clause at line 10. */
export const shadowed = `schema_version: 0.2-draft
mandate_id: sandbox
purpose: Keep a coding agent inside its project.
default: deny
clauses:
  - id: permit-workspace
    effect: permit
    match: {kind: [file], target_prefix: [/workspace/], verb: [read, write]}

  - id: deny-secrets
    effect: deny
    match: {kind: [file], target_prefix: [/workspace/secrets/]}
`;

/** Runs a server and a browser for a file's tests, and gives the function that opens the form in a new tab. */
export function useForm() {
  let server, browser;
  before(async () => {
    server = await startServer();
    browser = await startBrowser();
  });
  after(() => Promise.all([browser?.close(), server?.stop()]));

  return async (t, options) => {
    const { page, faults } = await openTab(t, browser, server, options);
    await page.goto("/try");
    const verdict = page.getByRole("status").getByRole("heading");
    await verdict.waitFor();
    const answer = () => verdict.filter({ hasNotText: "…" }).textContent();
    const button = (name) => page.getByRole("button", { name, exact: true });
    const press = (name) => button(name).click().then(answer);
    return {
      server, page, faults, answer, button,
      mandate: page.getByLabel("Mandate", { exact: true }),
      action: page.getByLabel("Action", { exact: true }),
      result: page.getByRole("region", { name: "Result" }),
      problems: page.getByRole("region", { name: "Problems" }),
      badge: page.locator("#receipt .badge"),
      check: () => press("Check action"),
      validate: () => press("Validate mandate only"),
    };
  };
}

/** Gives the text from an editor's caret to the end of that line. */
export const atCaret = (editor) => editor.evaluate((area) => area.value.slice(area.selectionStart).split("\n")[0]);

/** Tells whether all of an element is on the screen. */
export async function onScreen(locator) {
  const { y, height } = await locator.boundingBox();
  return y >= 0 && y + height <= locator.page().viewportSize().height + 1;
}

/** Gives the lines of an editor that marks are drawn behind, measured on the screen. */
export const markedLines = (editor, tone) => editor.evaluate((area, tone) => {
  const style = getComputedStyle(area);
  const top = area.getBoundingClientRect().top + parseFloat(style.paddingTop) - area.scrollTop;
  return [...area.parentElement.querySelectorAll(`.mark.${tone}`)]
    .map((mark) => Math.round((mark.getBoundingClientRect().top - top) / parseFloat(style.lineHeight)) + 1);
}, tone);
