import assert from "node:assert/strict";
import { test } from "node:test";
import { atCaret, markedLines, shadowed, useForm } from "./form.js";
import { inspect, screens } from "./harness.js";

const open = useForm();

test("each template gives its outcome and a verified receipt", async (t) => {
  const { page, check, badge, result } = await open(t);
  const templates = await (await page.request.get("/try/templates.json")).json();
  assert.ok(templates.length >= 5);
  for (const { title, outcome, user } of templates) {
    await page.getByLabel(title).check();
    if (user) await page.getByLabel("User’s claims").fill("");
    assert.equal((await check()).toLowerCase(), outcome, title);
    assert.equal(await badge.textContent(), "Verified in this page", title);
    assert.match(await result.innerText(), /proves nothing about the operator’s mandates/);
  }
});

for (const [screen, options] of Object.entries(screens)) {
  test(`a supposed user and caller get an answer and no receipt on a ${screen}`, async (t) => {
    const { page, check, result, mandate } = await open(t, options);
    await page.getByLabel("Tenants kept apart").check();
    assert.equal(await check(), "Permit");
    assert.ok(await page.locator("#receipt").isHidden());
    const user = page.getByLabel("User’s claims");
    await user.fill('{"tenant": "globex"}');
    assert.match(await result.innerText(), /Edited since/);
    assert.equal(await check(), "Deny");
    assert.match(await result.innerText(), /user\.tenant is "globex"/);
    await inspect(page, `try-${screen}-user`);
    await mandate.fill((await mandate.inputValue()).replace(/when: action.*/, "when: caller == 'app'"));
    await page.getByLabel("Name of the caller").fill("app");
    assert.equal(await check(), "Permit");
    await page.reload();
    await page.getByRole("status").getByRole("heading").waitFor();
    assert.equal(await user.inputValue(), '{"tenant": "globex"}');
  });
}

test("the deciding clause is named, marked and reachable", async (t) => {
  const { check, result, mandate } = await open(t);
  await check();
  assert.match(await result.innerText(), /Deciding clause\s+permit-workspace/);
  const line = (await mandate.inputValue()).split("\n").indexOf("  - id: permit-workspace") + 1;
  assert.deepEqual(await markedLines(mandate, "good"), [line]);
  await result.getByRole("button", { name: `Line ${line}` }).click();
  assert.equal(await atCaret(mandate), "  - id: permit-workspace");
});

test("a problem is shown at its line and column, far down a long mandate", async (t) => {
  const { page, validate, mandate, problems, button } = await open(t);
  await mandate.fill("# padding\n".repeat(300) + shadowed.replace("/workspace/], verb", "/📝/], vreb"));
  assert.equal(await validate(), "Invalid mandate");
  assert.match(await problems.innerText(), /unknown_field/);
  await button("Line 308").click();
  assert.equal(await atCaret(mandate), "vreb: [read, write]}");
  await page.evaluate(() => new Promise(requestAnimationFrame));
  assert.deepEqual(await markedLines(mandate, "bad"), [308]);
  assert.ok(await mandate.evaluate((area) => area.scrollTop > 0));
});

test("a witness loads as the action, which can be undone, and is denied once the mandate is mended", async (t) => {
  const { page, check, mandate, action, problems, button } = await open(t);
  const sample = await action.inputValue();
  await mandate.fill(shadowed);
  assert.equal(await check(), "Error");
  assert.match(await problems.innerText(), /"target": "\/workspace\/secrets\/"/);
  await button("Load as the action").click();
  assert.deepEqual(await markedLines(mandate, "bad"), [10]);
  await page.keyboard.press("ControlOrMeta+z");
  assert.equal(await action.inputValue(), sample);
  await button("Load as the action").click();
  await mandate.fill(shadowed.replace("[/workspace/]", "[/workspace/project/]"));
  assert.equal(await check(), "Deny");
  assert.match(await page.locator("#decision").innerText(), /deny-secrets/);
});

test("an unreadable action is an error at its line, with no receipt", async (t) => {
  const { check, action, badge, button } = await open(t);
  await action.fill('{\n  "a": 1,\n  "b": oops\n}');
  assert.equal(await check(), "Error");
  assert.equal(await badge.count(), 0);
  assert.deepEqual(await markedLines(action, "bad"), [3]);
  await button("Line 3").click();
  assert.equal(await atCaret(action), "oops");
});

test("an expired mandate is not called valid", async (t) => {
  const { validate, mandate } = await open(t);
  assert.equal(await validate(), "Valid mandate");
  await mandate.fill((await mandate.inputValue()).replace("2040-", "2001-"));
  assert.equal(await validate(), "Expired mandate");
});

test("an edit or another template withdraws the answer", async (t) => {
  const { page, check, answer, mandate, action, result, problems } = await open(t);
  // With no expiry the mandate gets advice, so there are problems to go out of date.
  await mandate.fill((await mandate.inputValue()).replace(/^not_valid_after:.*\n/m, ""));
  for (const editor of [action, mandate]) {
    assert.equal(await check(), "Permit");
    assert.match(await problems.innerText(), /no_expiry/);
    await editor.press("Enter");
    assert.equal(await answer(), "Edited since the last answer");
    assert.doesNotMatch(await result.innerText(), /permit|Receipt/i);
    assert.deepEqual(await markedLines(mandate, "good"), []);
    assert.equal(/Out of date/.test(await problems.innerText()), editor === mandate);
  }
  await check();
  await page.getByRole("radio").last().check();
  assert.equal(await answer(), "Nothing checked yet");
  assert.ok(await problems.isHidden());
});

test("an answer that arrives after an edit is dropped", async (t) => {
  const { page, answer, action, button } = await open(t);
  // With no receipt to verify, nothing is left to wait for once the page has read this reply.
  await page.evaluate(() => {
    const real = fetch;
    globalThis.fetch = (path, init) => (path !== "/v1/check" ? real(path, init) : new Promise((reply) => {
      globalThis.release = () => reply({ status: 200, json: async () => ({ outcome: "permit", code: "clause", reason: "" }) });
    }));
  });
  await button("Check action").click();
  await page.waitForFunction(() => globalThis.release !== undefined);
  await action.press("x");
  await page.evaluate(() => new Promise((done) => setTimeout(done, 0, globalThis.release())));
  assert.equal(await answer(), "Edited since the last answer");
});

test("edits survive a look at another template, and Reset drops them", async (t) => {
  const { page, mandate, button } = await open(t);
  const original = await mandate.inputValue();
  await mandate.fill(shadowed);
  await page.getByRole("radio").last().check();
  await page.getByRole("radio").first().check();
  assert.equal(await mandate.inputValue(), shadowed);
  await button("Reset mandate").click();
  assert.equal(await mandate.inputValue(), original);
});

test("a failed call is never shown as an outcome", async (t) => {
  const { page, check, result } = await open(t);
  for (const [fail, message] of [
    [(route) => route.abort(), /did not answer/],
    [(route) => route.fulfill({ status: 502, body: "<h1>Bad gateway</h1>" }), /HTTP 502/],
    [(route) => route.fulfill({ status: 503, json: { outcome: "permit", reason: "Too busy." } }), /Too busy/],
  ]) {
    assert.equal(await check(), "Permit");
    await page.route("/v1/check", fail, { times: 1 });
    assert.equal(await check(), "No answer");
    assert.match(await result.innerText(), message);
  }
});

test("a server that wants a key gets it as a bearer token, and the page stores none", async (t) => {
  const { page, server, check, answer, mandate } = await open(t);
  const key = server.writ("principal", "add", "form", "--role", "caller", "--mandate", "sandbox");
  // A loopback listener answers anyone, so the refusal of a call without a key is played here.
  await page.route("/v1/*", (route) => (route.request().headers().authorization
    ? route.continue()
    : route.fulfill({ status: 401, json: { error: "unauthenticated", reason: "a key is needed" } })));
  assert.equal(await check(), "Key needed");
  await inspect(page, "try-key");
  for (const wrong of ["wrong", "“quoted”"]) {
    await page.getByLabel("Caller’s key").fill(wrong);
    await page.keyboard.press("Enter");
    assert.equal(await answer(), "Key not accepted");
  }
  await page.getByLabel("Caller’s key").fill(` ${key} `);
  // The server reads new principals within five seconds.
  const deadline = Date.now() + 30_000;
  while ((await check()) !== "Permit") assert.ok(Date.now() < deadline, "the key was never accepted");
  await mandate.press("#");
  const kept = JSON.stringify([await page.context().storageState(), await page.evaluate(() => [{ ...sessionStorage }, location.href])]);
  assert.ok(kept.includes("sandbox.mandate") && !kept.includes(key));
  await page.reload();
  assert.equal(await page.getByLabel("Caller’s key").inputValue(), "");
});

test("markup stays text, and hidden characters are spelled out", async (t) => {
  const { page, check, mandate, result, problems } = await open(t);
  const markup = "<img src=x onerror=alert(1)><b>bold</b>";
  await mandate.fill(shadowed.replace("deny-secrets", markup).replace("/secrets/", `/${markup}/`));
  await check();
  assert.ok((await problems.locator("pre").innerText()).includes(markup));
  await mandate.fill(shadowed.split("\n\n")[0].replace("permit-workspace", `"${markup}\\u202e"\n    note: ${markup}`));
  assert.equal(await check(), "Permit");
  assert.ok((await result.innerText()).includes(`${markup}⟨U+202E⟩`));
  assert.equal(await page.locator("main img, main b").count(), 0);
});

test("the content policy refuses markup from a script, and the harness sees that", async (t) => {
  const { page, faults } = await open(t);
  await assert.rejects(page.evaluate(() => (document.body.innerHTML = "<b>bold</b>")), /TrustedHTML/);
  for (let tries = 0; tries < 300 && faults.length === 0; tries++) await page.waitForTimeout(50);
  assert.deepEqual(faults.splice(0), ["broke require-trusted-types-for"]);
});

test("the keyboard alone does everything", async (t) => {
  const { page, answer, mandate, button } = await open(t);
  const { keyboard } = page;
  const tabTo = async (target) => {
    for (let tabs = 0; !(await target.evaluate((element) => element === document.activeElement)); tabs++) {
      assert.ok(tabs < 20, `Tab never reaches ${target}`);
      await keyboard.press("Tab");
    }
  };
  await tabTo(page.getByRole("radio").first());
  await keyboard.press("ArrowRight");
  await tabTo(button("Check action"));
  await keyboard.press("Enter");
  assert.equal(await answer(), "Escalate");
  await tabTo(mandate);
  await keyboard.press("ControlOrMeta+a");
  await keyboard.insertText(shadowed);
  await keyboard.press("Control+Enter");
  assert.equal(await answer(), "Error");
  await tabTo(button("Validate mandate only"));
  await keyboard.press("Space");
  assert.equal(await answer(), "Invalid mandate");
  await tabTo(button("Line 10"));
  await keyboard.press("Enter");
  await keyboard.type("#");
  assert.match(await mandate.inputValue(), /- #id: deny-secrets/);
});

for (const [screen, options] of Object.entries(screens)) {
  for (const colorScheme of ["light", "dark"]) {
    test(`the form fits a ${screen} in ${colorScheme}, and brings the answer into view`, async (t) => {
      const { page, check, validate, mandate } = await open(t, { ...options, colorScheme });
      await inspect(page, `try-${screen}-${colorScheme}-start`);
      await check();
      const { y, height } = await page.getByRole("status").boundingBox();
      assert.ok(y >= 0 && y + height <= options.viewport.height);
      await inspect(page, `try-${screen}-${colorScheme}-permit`);
      await mandate.fill(shadowed);
      await validate();
      await inspect(page, `try-${screen}-${colorScheme}-problems`);
    });
  }
}
