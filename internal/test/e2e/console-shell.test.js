// What surrounds a request's page: search, tabs, the connection and the account. Each test runs at both widths.

import assert from "node:assert/strict";
import { test } from "node:test";
import { deletion, heading, press, useConsole } from "./console.js";
import { inspect, screens } from "./harness.js";

const long = "alexandra.konstantinopoulos@example.com";
const rig = useConsole("searches", "tabs", "drops", "wrong", "right", "lists");

/** Runs `check` on one signed-in tab, as a desktop and then as a phone. */
async function atBothWidths(t, page, check) {
  for (const screen of ["desktop", "phone"]) {
    await page.setViewportSize(screens[screen].viewport);
    await t.test(screen, () => check(screen));
  }
}

const titles = (page) => page.locator(".listed strong").allInnerTexts();

test("search puts exact matches first, knows phrases and people, and Back keeps the place", async (t) => {
  const { page } = await rig.enrolled(t, "searches", screens.phone);
  const request = deletion("cust-1");
  request.action_json = request.action_json.replace('"agent":"support-agent","session":"ticket-8812"',
    '"agent":"night-bot","session":"run-77","on_behalf_of":"dana@example.com"');
  const { url } = rig.ask("searches", request);
  for (let i = 100; i < 130; i++) rig.ask("searches", deletion(`cust-${i}`));

  await atBothWidths(t, page, async (screen) => {
    const find = async (text, count) => {
      await page.getByLabel("Search").fill(text);
      await page.keyboard.press("Enter");
      await page.getByText(count).waitFor();
    };
    if (screen === "desktop") {
      await page.goto(url);
      await press(page, "Reject");
      await heading(page, "Rejected");
    }
    await page.goto("/approvals/history");
    for (const text of ['"user cust-1"', "“cust-1”", "night-bot", "run-77", "dana@example.com"]) {
      await find(text, /^1 in all/);
      assert.deepEqual(await titles(page), ["Permanently delete user cust-1"], text);
    }
    await find('"cust-1 user"', "No request matches");
    await find("cust-1", "26 so far");
    assert.equal((await titles(page))[0], "Permanently delete user cust-1");
    await press(page, "Show older");
    await page.getByText(/\d in all/).waitFor();
    await inspect(page, `search-${screen}`);

    const [before, row] = [await titles(page), page.getByRole("link", { name: "user cust-102 " })];
    await row.scrollIntoViewIfNeeded();
    const { y } = await row.boundingBox();
    await row.click();
    await heading(page, "Permanently delete user cust-102");
    rig.ask("searches", deletion(`cust-1${screen}`));
    await page.goBack();
    await page.getByText(`${before.length + 1} in all`).waitFor();
    assert.equal(await page.getByLabel("Search").inputValue(), "cust-1");
    assert.ok(Math.abs((await row.boundingBox()).y - y) < 2, "the row is where it was");
  });
});

test("eight tabs of both widths load and stay live, whichever of them closes", async (t) => {
  const tabs = [(await rig.enrolled(t, "tabs", screens.phone)).page];
  while (tabs.length < 8) {
    const tab = await tabs[0].context().newPage();
    if (tabs.length % 2) await tab.setViewportSize(screens.desktop.viewport);
    await tab.goto("/approvals");
    await heading(tab, "Nothing is waiting for you");
    tabs.push(tab);
  }
  for (const user of [1, 2]) {
    rig.ask("tabs", deletion(user));
    await Promise.all(tabs.map((tab) => tab.getByText(`delete user ${user}`).waitFor()));
    await tabs.pop().close(); // the newest tab is the one that reads the stream
  }
});

test("“cannot be reached” goes by itself, and the page catches up", async (t) => {
  const { page } = await rig.enrolled(t, "drops", screens.phone);
  await atBothWidths(t, page, async (screen) => {
    const notice = page.getByText("cannot be reached").first();
    const cut = async (route, meanwhile) => {
      await page.route(route, (call) => call.abort());
      await meanwhile();
      await notice.waitFor();
      await page.unroute(route);
      if (screen === "phone") await page.evaluate(() => dispatchEvent(new Event("online")));
      await notice.waitFor({ state: "hidden" });
    };
    const { id, url } = rig.ask("drops", deletion(screen));
    await cut("**/api/session", () => page.goto(url));
    await heading(page, `Permanently delete user ${screen}`);
    // The stream outlives this failure, so no reconnection clears it.
    await cut("**/api/inspect", () => rig.call("Withdraw", { request_id: id }));
    await heading(page, "Withdrawn");
    await cut("**/api/history", () => page.goto("/approvals/history"));
    await page.getByText(`delete user ${screen}`).waitFor();
  });
});

test("a link outlives a change of account, and other tabs follow", async (t) => {
  const { page } = await rig.enrolled(t, "wrong", screens.phone);
  await atBothWidths(t, page, async (screen) => {
    const { approval_url: link } = rig.preview("right", deletion(screen));
    await page.goto(link);
    await heading(page, "This request cannot be shown");
    await press(page, "Sign out");
    await heading(page, "Sign in");
    assert.equal(page.url(), link);
    await press(page, "Sign in with a passkey");
    await heading(page, "This request cannot be shown");
    if (screen === "desktop") return;

    // The other account's session arrives as it would from a sign-in in a second tab.
    const inbox = await page.context().newPage();
    await inbox.goto("/approvals");
    await heading(inbox, "Nothing is waiting for you");
    await page.context().addCookies(await (await rig.enrolled(t, "right")).page.context().cookies());
    await page.reload();
    await heading(page, "Permanently delete user phone");
    await inbox.locator("#account").getByText("right").waitFor();
  });
});

test("lists mark a repeat and a withdrawal, and with large text everything fits and says who is signed in", async (t) => {
  rig.invitations[long] = rig.server.writ(
    "principal", "add", long, "--role", "approver", "--mandate", "lists", "--passkey-only", "--public-url", rig.server.url);
  rig.server.spread();
  const { page } = await rig.enrolled(t, long, screens.phone);
  await atBothWidths(t, page, async (screen) => {
    const first = rig.ask("lists", deletion(screen));
    await page.goto(first.url);
    await press(page, "Approve with passkey");
    await heading(page, "Approved");
    assert.ok(rig.confirm(first.preview).grant);
    const again = rig.ask("lists", deletion(screen));

    const cdp = await page.context().newCDPSession(page);
    await cdp.send("Page.setFontSizes", { fontSizes: { standard: 32, fixed: 26 } });
    const fits = async (name) => {
      assert.equal(await page.evaluate(() => getComputedStyle(document.documentElement).fontSize), "32px");
      assert.ok(await page.locator("#account").getByText(long).isVisible());
      // A card cuts off what overflows it, without any scrolling.
      assert.deepEqual(await page.evaluate(() => [...document.querySelectorAll("header *, .card *")]
        .filter((part) => part.getBoundingClientRect().right > part.parentElement.closest("header, .card").getBoundingClientRect().right + 1)
        .map((part) => part.textContent)), []);
      await inspect(page, `large-${name}-${screen}`);
    };
    await page.goto("/approvals");
    await page.locator(".listed").getByText("Repeats an earlier request").click({ trial: true });
    await fits("inbox");
    await page.goto(again.url);
    await heading(page, `Permanently delete user ${screen}`);
    await fits("request");

    rig.call("Withdraw", { request_id: again.id });
    await page.goto("/approvals/history");
    await page.getByText(/\d in all/).waitFor();
    const [withdrawn, granted] = await page.locator(".listed").allInnerTexts();
    assert.match(withdrawn, /Repeats an earlier request[^]*Withdrawn/);
    assert.doesNotMatch(granted, /Repeats/);
    await fits("history");
    await page.getByLabel("State").selectOption("Withdrawn");
    await page.getByText(`${screen === "desktop" ? 1 : 2} in all`).waitFor();
  });
});
