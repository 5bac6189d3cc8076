import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { deletion, heading, press, soon, useConsole } from "./console.js";
import { inspect, screens } from "./harness.js";

const rig = useConsole(...Object.keys(screens));

const mandate = (id, approval) => `
schema_version: writ-1
mandate_id: ${id}
purpose: Have someone agree to a deletion.
default: deny
clauses:
  - {id: delete, effect: escalate, match: {kind: [administrative]}, approval: ${approval}}
`;

/** Gives a tab, and the other people and tools around it, for the approver and mandate with that name. */
async function scene(t, name) {
  const { page } = await rig.enrolled(t, name, screens[name]);
  const { writ } = rig.server;
  const add = (who, role) => writ("principal", "add", `${who}-${name}`, "--role", role, "--mandate", name);
  const keys = { bo: add("bo", "approver"), cy: add("cy", "approver"), tool: add("tool", "caller") };
  const as = (who, method, body) => page.evaluate(async ([path, key, body]) => {
    const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
    return (await fetch(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
  }, [`/writ.v1.${who === "tool" ? "Decision" : "Approval"}Service/${method}`, keys[who], body]);
  rig.server.spread?.();
  await soon(async () => (await as("tool", "Preview", { mandate_id: name, ...deletion(0) })).preview);

  let user = 0;
  const s = {
    page, as, writ,
    ask: (more) => rig.ask(name, deletion(++user, more)),
    async open(request = s.ask()) {
      await page.goto(request.url ?? request.approval_url);
      await page.getByRole("heading", { level: 1, name: /delete user/ }).waitFor();
      return request;
    },
    answer: async (who, method, { id }, comment) => assert.ok((await as(who, method, { request_id: id, comment })).request),
    state: ({ id }) => rig.call("GetStatus", { request_id: id }).request.state,
    button: (label) => page.getByRole("button", { name: label }),
    offered: () => page.locator("main").getByRole("button").allInnerTexts(),
    shows: (text) => page.locator("main").getByText(text).first().waitFor(),
    look: (what) => inspect(page, `request-${what}-${name}`),
    /** Presses a point, whatever is there by now. */
    tap: ({ x, y, width, height }) =>
      (screens[name].hasTouch ? page.touchscreen.tap(x + width / 2, y + height / 2) : page.mouse.click(x + width / 2, y + height / 2)),
    async told(text) {
      const bar = page.getByRole("alert").filter({ hasText: new RegExp(text) });
      const { y, height } = await bar.boundingBox();
      assert.ok(y >= 0 && y + height <= page.viewportSize().height + 1, "it is in sight");
    },
    /** Does something after the page has sent a post, and before the server gets it. */
    before: (route, act) => page.route(`**/api/${route}`, async (post) => {
      await act();
      await post.continue();
    }, { times: 1 }),
  };
  return s;
}

const cases = {
  async "a colleague's approval moves no control, and taps aimed before it do nothing"(s) {
    const request = await s.open();
    // Chromium would keep the place by itself, which not every browser does.
    await s.page.evaluate(() => (document.documentElement.style.overflowAnchor = document.body.style.overflowAnchor = "none"));
    await s.button("Reject").evaluate((b) => b.scrollIntoView({ block: "center" }));
    const places = () => s.page.locator(".place").evaluateAll((all) => all.slice(0, 2).map((p) => p.getBoundingClientRect().toJSON()));
    const aimed = await places();
    await s.answer("bo", "Approve", request, "Checked.");
    await heading(s.page, "Approved");
    for (const [i, now] of (await places()).entries()) {
      for (const side of ["x", "y", "width", "height"]) assert.ok(Math.abs(now[side] - aimed[i][side]) <= 1, side);
    }
    await s.tap(aimed[1]);
    await s.told("Your approval was not recorded. The request changed first.");
    await s.tap(aimed[0]);
    await s.told("Your rejection was not recorded.");
    assert.match(await s.page.innerText(".standing"), /Approved\s+by bo/);
    assert.deepEqual(await s.offered(), ["Withdraw the approval…"]);
    await s.look("colleague");

    await press(s.page, "Withdraw the approval…");
    await press(s.page, "Go back");
    assert.equal(s.state(request), "STATE_APPROVED");
    await press(s.page, "Withdraw the approval…");
    await s.look("confirm");
    await press(s.page, "Withdraw it");
    await s.told("Your withdrawal was recorded.");
    assert.equal(s.state(request), "STATE_REJECTED");
  },

  async "Reject on a page that is behind cancels no approval"(s) {
    await s.page.route("**/api/events", () => {});
    const request = await s.open();
    const aimed = await s.button("Reject").scrollIntoViewIfNeeded().then(() => s.button("Reject").boundingBox());
    await s.answer("bo", "Approve", request);
    await s.tap(aimed);
    await s.told("Your rejection was not recorded. The request changed first.");
    assert.equal(s.state(request), "STATE_APPROVED");
  },

  async "a withdrawal that comes too late says so, and the outcome is settled with a note"(s) {
    const request = s.ask();
    await s.answer("bo", "Approve", request);
    await s.open(request);
    await s.before("reject", () => assert.ok(rig.confirm(request.preview).grant));
    await press(s.page, "Withdraw the approval…");
    await press(s.page, "Withdraw it");
    await s.told("Your withdrawal was not recorded. It came too late to stop this.");
    await s.look("too-late");

    await press(s.page, "It did not happen…");
    assert.equal(await s.page.getByRole("dialog").count(), 0);
    await s.page.getByLabel("How you know").fill("The user is still there.");
    await press(s.page, "It did not happen…");
    await press(s.page, "Record it");
    await s.told("Your note was recorded. The tool never reported.");
    assert.match(await s.page.getByRole("region", { name: "Settled" }).innerText(), /By (phone|desktop)\s+The user is still there/);
    assert.equal(s.state(request), "STATE_FAILED");
  },

  async "a confirmation closes when the tool goes ahead, and says that it is too late"(s) {
    const request = s.ask();
    await s.answer("bo", "Approve", request);
    await s.open(request);
    await press(s.page, "Withdraw the approval…");
    assert.ok(rig.confirm(request.preview).grant);
    await s.told("Your withdrawal was not recorded. It came too late to stop this.");
    assert.equal(await s.page.getByRole("dialog").count(), 0);
  },

  async "a request that expires during the passkey's prompt says that it was not approved"(s) {
    await s.open(s.ask({ ttl: "5s" }));
    await s.page.evaluate(() => {
      const get = navigator.credentials.get.bind(navigator.credentials);
      const prompt = new Promise((touch) => (globalThis.touch = touch));
      navigator.credentials.get = (options) => ((globalThis.prompted = true), prompt.then(() => get(options)));
    });
    await press(s.page, "Approve with passkey");
    await heading(s.page, "Expired");
    assert.ok(await s.page.evaluate(() => (globalThis.touch(), globalThis.prompted)));
    await s.told(/Your approval was not recorded.*Time ran out/);
  },

  async "after a lost reply the page asks the server what is true"(s) {
    const request = await s.open();
    await s.page.route("**/approve/finish", (post) => post.abort(), { times: 1 });
    await press(s.page, "Approve with passkey");
    await s.told(/Your approval was not recorded.*try again/);
    assert.equal(s.state(request), "STATE_PENDING");

    await s.page.route("**/approve/finish", async (post) => {
      await s.page.route("**/api/inspect", (read) => read.abort());
      await post.fetch();
      await post.abort();
    });
    await press(s.page, "Approve with passkey");
    await s.told("it is not known whether your approval was recorded");
    await press(s.page, "Reject");
    await s.told("it is not known whether your approval was recorded");
    await s.page.unroute("**/api/inspect");
    await s.told("Your approval was recorded.");
    assert.deepEqual(await s.offered(), ["Withdraw the approval…"]);
    assert.equal(s.state(request), "STATE_APPROVED");
  },

  async "an open page shows a freeze, a refused Confirm, an approval that has ceased to count, and an erasure"(s, name) {
    await s.page.clock.install();
    const request = s.ask();
    await s.answer("cy", "Approve", request, "A private remark.");
    await s.open(request);
    s.writ("freeze", "--caller", "admin-tools");
    try {
      await s.page.clock.runFor(5000);
      await heading(s.page, "Approved, but frozen");
      assert.doesNotMatch(await s.page.innerText("main"), /may now/);
      assert.match(rig.confirm(request.preview).error, /^NOW_DENIED/);
      await s.shows("refused Confirm (NOW_DENIED)");
      await s.look("frozen");
    } finally {
      s.writ("unfreeze", "--caller", "admin-tools");
    }
    s.writ("principal", "remove", `cy-${name}`);
    await s.shows("This approval does not count: the operator has removed this approver.");
    await s.look("void");

    rig.call("Withdraw", { request_id: request.id });
    await heading(s.page, "Withdrawn");
    assert.deepEqual(await s.offered(), []);
    s.writ("erase", request.id);
    await heading(s.page, "The content of this request was erased");
    assert.doesNotMatch(await s.page.innerText("main"), /delete user|users\/|private remark|close the account/);
    await s.shows(/erased · operator/);
  },

  async "a lapsed sign-in keeps the comment, and says that the answer was not recorded"(s, name) {
    await s.open(rig.preview(name, deletion("lapsed")));
    await s.page.getByLabel("Comment").fill("Wrong user.");
    await s.page.context().clearCookies();
    await press(s.page, "Reject");
    await heading(s.page, "Sign in");
    await s.told("Your rejection was not recorded.");
    await s.look("lapsed");
    await press(s.page, "Sign in with a passkey");
    await s.told("Your answer has not been given yet.");
    assert.equal(await s.page.getByLabel("Comment").inputValue(), "Wrong user.");
  },

  async "a repeat says so first, and a press that began before it became one does nothing"(s, name) {
    const first = rig.ask(name, deletion("twice"));
    const second = await s.open(rig.ask(name, deletion("twice", { effects: { summary: "Really delete user twice" } })));
    await s.answer("bo", "Approve", first);
    await s.button("Approve").hover();
    await s.page.mouse.down();
    const granted = rig.confirm(first.preview);
    await s.shows("Its outcome is unknown");
    await setTimeout(1000);
    await s.page.mouse.up();
    await s.told(/Your approval was not recorded.*Read it again/);
    assert.equal(s.state(second), "STATE_PENDING");

    rig.report(granted, true, "Deleted.");
    await s.open(second);
    assert.match(await s.page.innerText("main"), /^This repeats an earlier request[^]*It succeeded/);
    await s.look("repeat");
    await s.page.getByRole("link", { name: "See the earlier request" }).click();
    await heading(s.page, "Succeeded");
  },

  async "every rejecter's comment is shown and reaches the caller, also for a link in other words"(s, name) {
    const other = rig.preview(name, deletion("no", { effects: { summary: "Gently delete user no" } }));
    const request = await s.open(rig.ask(name, deletion("no")));
    await s.page.getByLabel("the caller can read it").fill("Mine.");
    await s.before("reject", () => s.answer("bo", "Reject", request, "Theirs."));
    await press(s.page, "Reject");
    await s.told("Your rejection was recorded.");
    await s.shows("Mine.");
    await s.shows("Theirs.");
    assert.match(rig.confirm(request.preview).error, /Theirs.*Mine/);

    await s.open(other);
    assert.match(await s.page.innerText("main"), /rejected in another request[^]*Theirs[^]*Mine[^]*Gently delete/);
    assert.deepEqual(await s.offered(), []);
    await s.look("other-words");
  },

  async "an approval's comment reaches the caller, and a changed mandate says why it does not count"(s, name) {
    const request = await s.open();
    await s.page.getByLabel("the caller can read it").fill("Go ahead.");
    await press(s.page, "Approve with passkey");
    await s.told("Your approval was recorded.");
    rig.server.setMandate(`${name}.yaml`, mandate(name, "{group: release}"));
    await s.shows("This approval does not count: the mandate as it is now asks for someone else.");
    rig.server.setMandate(`${name}.yaml`, mandate(name, "{quorum: 1}"));
    await heading(s.page, "Approved");
    assert.equal(rig.confirm(request.preview).answers[0].comment, "Go ahead.");
  },

  async "a request whose caller was removed says so"(s, name) {
    const { preview } = await s.as("tool", "Preview", { mandate_id: name, ...deletion("orphan") });
    await s.open((await s.as("tool", "RequestApproval", { preview })).request);
    s.writ("principal", "remove", `tool-${name}`);
    await heading(s.page, "Ended");
    await s.shows("The caller that asked was removed");
    assert.doesNotMatch(await s.page.innerText("main"), /Time ran out/);
  },
};

for (const name of Object.keys(screens)) {
  test(`a request's page on a ${name}`, async (t) => {
    const s = await scene(t, name);
    for (const [title, run] of Object.entries(cases)) {
      await t.test(title, () => run(s, name).finally(() => s.page.unrouteAll({ behavior: "ignoreErrors" })));
    }
  });
}
