// Starts what a test of any page needs: a real server, and a browser tab that is held to the rules of every page.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";
import { proxied, startDatabase, startProxy, trustProxy } from "./replicas.js";

export const binary = resolve(process.env.WRIT_BIN ?? join(import.meta.dirname, "../../../.bin/writ"));
// A developer's own WRIT_ settings must not point a test at their store or their server.
export const cleanEnv = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("WRIT_")));

/** Longer than a server takes to notice a changed mandate or principal. */
const reloadMs = 1200;

export const screens = {
  desktop: { viewport: { width: 1280, height: 900 } },
  phone: { viewport: { width: 375, height: 740 }, isMobile: true, hasTouch: true },
};

/**
 * Starts `writ serve` on free loopback ports with a fresh data directory. `mandates` maps file names to their text.
 * `url` names localhost, as passkeys need. `writ(...args)` runs the command on the same data and gives its output.
 * Under `make test-replicas` there are two servers: `url` is a proxy's, and `grpc` names each server in turn.
 */
export async function startServer({ mandates = {}, args = [], env = {} } = {}) {
  const dir = mkdtempSync(join(tmpdir(), "writ-e2e-"));
  const [data, folder] = [join(dir, "data"), join(dir, "mandates")];
  mkdirSync(folder);
  for (const [name, text] of Object.entries(mandates)) writeFileSync(join(folder, name), text);

  const [database, proxy] = proxied ? [await startDatabase(), await startProxy(dir)] : [];
  const shared = proxied ? { WRIT_STORE: database.url, WRIT_PUBLIC_URL: proxy.url } : {};
  const log = [];
  const launch = ({ grpc, http }) => {
    const child = spawn(binary, ["serve", "--data", data, "--mandates", folder, "--grpc-addr", grpc, ...args], {
      env: { ...cleanEnv, ...shared, WRIT_HTTP_ADDR: http, ...env },
      stdio: ["ignore", "ignore", "pipe"],
    });
    const ended = once(child, "close");
    return new Promise((listening, failed) => {
      createInterface(child.stderr).on("line", (line) => {
        log.push(line);
        if (line.includes('"msg":"listening"')) listening({ ...JSON.parse(line), end: () => (child.kill(), ended) });
      });
      ended.then(() => failed(new Error(`The server ended before it listened:\n${log.join("\n")}`)), failed);
    });
  };
  const running = [];
  const end = () => Promise.all(running.map((server) => server.end()));
  const stop = () => Promise.all([end().then(database?.stop), proxy?.stop()]).finally(() => rmSync(dir, { recursive: true }));
  try {
    while (running.length < (proxied ? 2 : 1)) running.push(await launch({ grpc: "127.0.0.1:0", http: "127.0.0.1:0" }));
    await proxy?.serve(running.map(({ http }) => http));
  } catch (error) {
    await stop().catch(() => {});
    throw error;
  }
  // Each replica reads the folders by its own timer, and a test that has seen a change at one goes on to the other.
  const spread = () => proxied && Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, reloadMs);
  let turn = 0;
  return {
    url: proxy?.url ?? `http://localhost:${running[0].http?.split(":").at(-1)}`,
    get grpc() {
      return running[turn++ % running.length].grpc;
    },
    data,
    log,
    spread,
    setMandate(name, text) {
      writeFileSync(join(folder, name), text);
      spread();
    },
    writ: (...words) => execFileSync(binary, words, {
      env: { ...cleanEnv, ...shared, WRIT_DATA: data, WRIT_ADDR: running[0].grpc }, encoding: "utf8", stdio: "pipe",
    }).trim(),
    /** Stops the server, awaits `meanwhile`, and starts it again on the same ports and data. */
    restart: async (meanwhile) => {
      await end();
      await meanwhile().finally(async () => running.splice(0, Infinity, ...(await Promise.all(running.map(launch)))));
    },
    stop,
  };
}

/** Starts the `chromium` on PATH, or $CHROMIUM. */
export function startBrowser() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: proxied ? [trustProxy()] : [] });
}

/**
 * Opens a tab with its own cookies and storage, which closes with the test `t`. That test fails if a page asks
 * another origin for anything, breaks its content policy, or throws. `options` are Playwright's for a context.
 */
export async function openTab(t, browser, server, options = screens.desktop) {
  const context = await browser.newContext({ baseURL: server.url, ...options });
  const faults = [];
  context.on("request", (request) => [server.url, server.issuer].includes(new URL(request.url()).origin) || faults.push(`asked for ${request.url()}`));
  context.on("weberror", (fault) => faults.push(`threw ${fault.error().stack}`));
  await context.exposeFunction("reportViolation", (directive) => faults.push(`broke ${directive}`));
  await context.addInitScript(() => addEventListener("securitypolicyviolation", (e) => globalThis.reportViolation(e.violatedDirective)));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return { page: await context.newPage(), faults };
}

/** Asserts that the page does not scroll sideways, and saves a picture of it when $WRIT_SHOTS names a directory. */
export async function inspect(page, name) {
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), page.viewportSize().width, `${name} scrolls sideways`);
  if (!process.env.WRIT_SHOTS) return;
  await page.evaluate(() => scrollTo(0, 0));
  await page.screenshot({ path: join(process.env.WRIT_SHOTS, `${name}.png`), fullPage: true });
}
