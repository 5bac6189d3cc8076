import assert from "node:assert/strict";
import { test } from "node:test";
import { deletion, heading, press, soon, useConsoleWith } from "./console.js";
import { inspect, screens } from "./harness.js";

const rig = useConsoleWith({ args: ["--record-refusals"] }, "mine", "theirs", "approver");

/** Markup, a link's own signs, a change of direction, and a word too long for any screen. */
const hostile = (field) => `<img src=x>${field}&since=#"\u202e${"w".repeat(70)}`;
const shown = (field) => hostile(field).replace("\u202e", "⟨U+202E⟩");

const mandate = (id, name) => JSON.stringify({
  schema_version: "writ-1", mandate_id: id, purpose: "Test.", default: "deny",
  budgets: [{ id: name("budget"), max_total: { value: "100", currency: "USD" }, window: "24h", per: ["counterparty"] }],
  clauses: [
    { id: name("clause"), effect: "deny", match: { kind: ["transaction"], verb: [name("verb")] } },
    { id: "refund", effect: "permit", budgets: [name("budget")], match: { kind: ["transaction"], max_amount: { value: "90", currency: "USD" } } },
    { id: "ask", effect: "escalate", match: { kind: ["administrative"] } },
  ],
});

const check = (mandate_id, name, operation) => rig.call("Check", {
  mandate_id,
  action_json: JSON.stringify({
    schema_version: "0.1-draft", justification: "Asked.",
    requested_by: { agent: name("agent"), session: name("session"), on_behalf_of: name("user") },
    operation: {
      kind: "transaction", verb: "refund", target: name("target"), counterparty: name("party"), amount: { value: "85", currency: "USD" }, ...operation,
    },
  }),
}).decision;

/** Holds the page to both widths, in the light and in the dark. */
async function look(page, name) {
  for (const [screen, colorScheme] of [["phone", "dark"], ["desktop", "light"]]) {
    await page.setViewportSize(screens[screen].viewport);
    await page.emulateMedia({ colorScheme });
    await inspect(page, `activity-${name}-${screen}-${colorScheme}`);
  }
  assert.equal(await page.locator("main img").count(), 0);
  assert.doesNotMatch(await page.innerText("main"), /\u202e|secret|theirs/);
}

test("each figure leads to its rows, text stays text, and other mandates stay out of sight", async (t) => {
  const { page } = await rig.enrolled(t, "mine");
  const names = { mine: hostile, theirs: (field) => `secret-${field}` };
  for (const id in names) rig.server.setMandate(`${id}.yaml`, mandate(id, names[id]));
  for (const [id, name] of Object.entries(names)) {
    await soon(() => rig.preview(id, deletion(1)).decision?.clause === "ask");
    assert.ok(check(id, name, { target: "orders/1" }).charge_id);
    assert.equal(check(id, name, { target: "orders/1" }).code, "over_budget");
    for (let i = 0; i < 2; i++) assert.equal(check(id, name, { verb: name("verb") }).clause, name("clause"));
    rig.ask(id, deletion(1, { effects: { summary: name("summary") }, ttl: "1s" }));
    rig.ask(id, deletion(2));
  }
  assert.equal(rig.preview("mine", { ...deletion(3), action_json: "{}" }).preview, undefined);
  await page.goto(rig.ask("mine", deletion(4)).url);
  await press(page, "Reject");
  await heading(page, "Rejected");
  rig.server.writ("freeze", "--approver", "theirs");
  rig.server.writ("freeze", "--caller", "admin-tools");

  const region = (name) => page.getByRole("region", { name });
  await page.getByRole("link", { name: "Activity" }).click();
  await soon(async () => {
    await page.reload();
    await heading(page, "Activity");
    return /^REFUSALS 3 .* REQUESTS 3 1 still waiting MEDIAN ANSWER \d+ s .* EXPIRED 1 /.test((await page.innerText(".tiles")).replace(/\s+/g, " "));
  });
  const text = await page.innerText("main");
  for (const field of ["clause", "target", "verb", "budget"]) assert.ok(text.includes(shown(field)), field);
  assert.match(await region("Budgets").innerText(), /85%.*<img src=x>party.*85 of 100 USD in 24h/s);
  assert.match(text, /Previews are never recorded.*No refusal was dropped/s);
  await look(page, "hostile");

  const follow = async (figure, total, more) => {
    await figure.click();
    await page.getByText(total).waitFor();
    await more?.();
    await page.goBack();
  };
  await follow(region("by clause").getByRole("link").first(), "2 refusals in all", async () => {
    const rows = await page.innerText(".list");
    for (const field of ["clause", "verb", "target", "party", "agent", "session", "user"]) assert.ok(rows.includes(shown(field)), field);
    await look(page, "refusals");
  });
  await follow(region("by program").getByRole("link").first(), "2 refusals in all");
  await region("Budgets").getByText("85 of 100 USD").click();
  assert.deepEqual(await region("Budgets").locator("details li:has(time) .figure").allInnerTexts(), ["85"]);
  await look(page, "charges");
  await follow(region("Budgets").getByRole("link", { name: "refusals over budget" }), "1 refusal in all");
  await follow(page.locator(".refusal .bars a").last(), "refusals in all");
  await follow(page.getByRole("link", { name: "Expired unanswered" }), "1 in all", async () => {
    assert.ok((await page.innerText(".list")).includes(shown("summary")));
    await look(page, "history");
  });
  await follow(page.getByRole("link", { name: "Half were" }), "1 in all", () => page.getByText(/^Answered in \d+ s$/).waitFor());
  await follow(page.getByRole("link", { name: /^Requests 3/ }), "3 in all");
  await follow(region("Frozen").getByRole("link", { name: "The caller admin-tools" }), "No refusal is on record");

  await page.goto("/approvals/refusals#mandate=theirs");
  await page.getByRole("alert").getByText("That mandate is not in mine's list").waitFor();
  await page.goto("/approvals/history#mandate=theirs");
  await heading(page, "No request matches");
  await page.goto("/approvals/history#answer=soon");
  await page.getByRole("alert").getByText("The link is cut short or was changed").waitFor();
});

/** A week of a support team's figures. A real server cannot be given a past, so the Go tests cover those sums. */
function week(length) {
  const hours = Array.from({ length }, (_, i) => {
    const day = Math.floor(i / 24) % 7;
    return i % 24 === 10 ? [[96, 121, 88, 342, 134, 31, 58][day], [31, 38, 29, 44, 36, 9, 14][day]] : [0, 0];
  });
  const group = (name, count, example, mandate) => ({ name, count, example, mandate, scope: {} });
  const total = (budget, per, used, max, window) =>
    ({ budget, mandate: "support", per, used, max: `${max} USD`, window, share: used / max, scope: {}, charges: [], unlisted: `${used}` });
  return {
    recording: true, refusals: 870, shadow: 0, dropped: 0, hours,
    requests: { opened: 201, answered: 187, by_link: 0, waiting: 3, expired: 11, withdrawn: 0, median: 90, p90: 600 },
    by_clause: [
      group("no-force-push", 412, "execute git push --force origin main", "coding"),
      group("(default)", 263, "execute curl https://pkg.example.com/install.sh", "coding"),
      group("large-refund", 148, "refund orders/8812, 240 USD", "support"),
    ],
    by_subject: [
      group("git", 431, "execute git push --force origin main"), group("curl", 172, "execute curl https://pkg.example.com/install.sh"),
      group("staff/7", 36, "delete_user staff/7"),
    ],
    totals: [total("order", 'target "orders/8812"', 185, 200, "30d"), total("daily", "", 8420, 20000, "24h")],
  };
}

test("the chart follows the reader's days, and the page says what was not recorded", async (t) => {
  const { page } = await rig.enrolled(t, "approver", { ...screens.desktop, timezoneId: "Europe/Berlin", locale: "en-GB" });
  let [asked, changes] = [{}, {}];
  await page.route("**/api/activity", (route) => {
    asked = route.request().postDataJSON().scope;
    return route.fulfill({ json: { ...week((new Date(asked.until) - new Date(asked.since)) / 3_600_000), ...changes } });
  });
  await page.clock.setFixedTime("2026-10-27T15:20:00Z");
  await page.goto("/approvals/activity");
  await page.getByRole("img", { name: "The most was 342 refusals, Sat 24 Oct" }).waitFor();
  assert.deepEqual(asked, { since: "2026-10-20T22:00:00.000Z", until: "2026-10-27T16:00:00.000Z" });
  await look(page, "week");
  await page.setViewportSize({ width: 832, height: 900 });
  await inspect(page, "activity");

  await page.getByText("Show as a table").click();
  const dayOf25Hours = await page.getByRole("row", { name: "Sun 25 Oct" }).getByRole("link", { name: "134" }).getAttribute("href");
  assert.equal(decodeURIComponent(dayOf25Hours), "/approvals/refusals#since=2026-10-24T22:00:00.000Z&until=2026-10-25T23:00:00.000Z");

  const frozen = [{ what: "approver", name: shown("name"), raw: hostile("name"), since: "2026-10-27T09:00:00Z" }];
  changes = { recording: false, dropped: 1200, frozen, gaps: [shown("gap")] };
  for (const [period, bars] of [["24 hours", 24], ["30 days", 30]]) {
    await page.getByRole("link", { name: period }).click();
    await page.locator("[aria-current]", { hasText: period }).waitFor();
    assert.equal(await page.locator(".request .bars > *").count(), bars);
    await look(page, `${bars}-bars`);
  }
  assert.match(await page.innerText("main"), /not recording refusals.*--record-refusals.*1,200 more refusals .* dropped/s);
});
