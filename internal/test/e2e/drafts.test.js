import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { shadowed, useForm } from "./form.js";
import { binary, cleanEnv, inspect, screens } from "./harness.js";

const open = useForm();
const choose = (page, id) => page.locator(`[value=${id}]`).check();
const loaded = (page) => page.getByText("Nothing checked yet").waitFor();
const texts = (...editors) => Promise.all(editors.map((editor) => editor.inputValue()));
const [undo, redo] = ["ControlOrMeta+z", "ControlOrMeta+Shift+z"];

test("each starter's drafts survive a reload, Back and a new tab, until Reset", async (t) => {
  const { page, mandate, action, button } = await open(t);
  const original = await mandate.inputValue();
  await mandate.fill("# sandbox");
  await choose(page, "payments");
  await mandate.fill("# payments");
  await action.fill("");
  const away = async () => {
    await page.goto("/healthz");
    await page.goBack();
  };
  for (const leave of [() => page.reload(), away]) {
    await leave();
    await loaded(page);
    assert.deepEqual(await texts(mandate, action), ["# payments", ""]);
    await choose(page, "sandbox");
    assert.equal(await mandate.inputValue(), "# sandbox");
    await choose(page, "payments");
  }

  const other = await page.context().newPage();
  await other.goto("/try");
  await loaded(other);
  assert.equal(await other.inputValue("#mandate-text"), "# payments");
  await other.fill("#mandate-text", "# another tab");
  await page.reload();
  await loaded(page);
  assert.equal(await mandate.inputValue(), "# payments");

  await choose(page, "sandbox");
  await button("Reset mandate").click();
  await page.reload();
  await loaded(page);
  assert.equal(await mandate.inputValue(), original);
});

test("a browser that keeps nothing is still usable, and says so", async (t) => {
  const { page, mandate, check } = await open(t);
  await page.addInitScript(() => Object.defineProperty(window, "localStorage", { get: () => { throw new Error("denied"); } }));
  await page.reload();
  await loaded(page);
  await mandate.press("#");
  assert.match(await page.getByRole("alert").innerText(), /could not keep your last edits/);
  assert.equal(await check(), "Permit");
});

test("undo and redo stay within one editor of one starter", async (t) => {
  const { page, mandate, action, button } = await open(t);
  const sandbox = await texts(mandate, action);
  await mandate.fill(shadowed);
  await mandate.pressSequentially("# one");
  await choose(page, "payments");
  const payments = await texts(mandate, action);
  for (const place of [mandate, action, button("Check action")]) {
    for (const key of [undo, undo, redo, redo, "Control+y"]) {
      await place.press(key);
      assert.deepEqual(await texts(mandate, action), payments);
    }
  }
  // This goes straight to the browser's own history, as a menu or a gesture may.
  for (const command of ["undo", "undo", "redo"]) {
    await page.evaluate((command) => document.execCommand(command), command);
    assert.deepEqual(await texts(mandate, action), payments);
  }
  await choose(page, "sandbox");
  for (const [key, want] of [[undo, shadowed], [undo, sandbox[0]], [undo, sandbox[0]], [redo, shadowed], ["Control+y", `${shadowed}# one`]]) {
    await mandate.press(key);
    assert.deepEqual(await texts(mandate, action), [want, sandbox[1]]);
  }
});

test("a loaded witness is undone and redone whole, and what is undone is what is kept", async (t) => {
  const { page, mandate, action, validate, button } = await open(t);
  const sample = await action.inputValue();
  await mandate.fill(shadowed);
  await validate();
  await button("Load as the action").click();
  const witness = await action.inputValue();
  for (const [key, want] of [[undo, sample], [undo, sample], [redo, witness], [redo, witness], [undo, sample]]) {
    await page.keyboard.press(key);
    assert.deepEqual(await texts(mandate, action), [shadowed, want]);
  }
  await page.reload();
  await loaded(page);
  assert.deepEqual(await texts(mandate, action), [shadowed, sample]);
});

test("Copy and Download give the text, and the commands beside them work", async (t) => {
  const { page, mandate, button } = await open(t, { ...screens.desktop, permissions: ["clipboard-read", "clipboard-write"] });
  const dir = mkdtempSync(join(tmpdir(), "writ-download-"));
  t.after(() => rmSync(dir, { recursive: true }));
  const text = `${await mandate.inputValue()}# é 報告\n`;
  await mandate.fill(text);
  await button("Copy mandate").click();
  await page.getByText("Copied. Save it as sandbox.yaml").waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), text);

  for (const name of ["Download action", "Download mandate"]) {
    const [download] = await Promise.all([page.waitForEvent("download"), button(name).click()]);
    await download.saveAs(join(dir, download.suggestedFilename()));
  }
  await inspect(page, "try-download");
  const commands = `${await page.innerText("#action .next pre")}\n${await page.innerText("#mandate .next pre")}`;
  assert.match(commands, /writ validate --strict sandbox.yaml\n[^]*writ serve --mandates mandates\/$/);
  symlinkSync(binary, join(dir, "writ"));
  const env = { ...cleanEnv, PATH: `${dir}:${process.env.PATH}` };
  assert.match(execSync(`set -e\n${commands.replace(/writ serve.*/g, "")}`, { cwd: dir, env, encoding: "utf8" }), / 0 failed/);
  assert.equal(readFileSync(join(dir, "mandates/sandbox.yaml"), "utf8"), text);
});

test("without a clipboard, Copy selects the text and does not claim to have copied it", async (t) => {
  const { page, mandate, button } = await open(t, screens.phone);
  await page.evaluate(() => delete Navigator.prototype.clipboard);
  await button("Copy mandate").click();
  await page.getByText("would not copy it").waitFor();
  assert.ok(await mandate.evaluate((area) => area.selectionEnd - area.selectionStart === area.value.length));
  await inspect(page, "try-phone-copy");
});
