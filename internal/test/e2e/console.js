// Gives the console's tests a server, a tool that calls it, and approvers with virtual authenticators.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before } from "node:test";
import { setTimeout } from "node:timers/promises";
import { openTab, startBrowser, startServer } from "./harness.js";

const support = readFileSync(join(import.meta.dirname, "../../policy/starter/files/support.yaml"), "utf8");
const callerBinary = join(import.meta.dirname, "../../../.bin/e2e-caller");

/** Retries until `attempt` gives something, for as long as a reload of principals may take. */
export async function soon(attempt) {
  for (const end = Date.now() + 15_000; Date.now() < end; await setTimeout(50)) if (await attempt()) return;
  throw new Error(`This never held: ${attempt}`);
}

/** The arguments of a Preview that deletes a user. */
export const deletion = (user, more = {}) => ({
  action_json: JSON.stringify({
    schema_version: "0.1-draft",
    requested_by: { agent: "support-agent", session: "ticket-8812" },
    operation: { kind: "administrative", verb: "delete_user", target: `users/${user}`, parameters: { keep_invoices: true, notify: "owner" } },
    justification: "The customer asked to close the account.",
  }),
  effects: { summary: `Permanently delete user ${user}`, items: ["Deletes 3 projects and 214 files", "Cancels the Team subscription"], state: "revision 17" },
  ...more,
});

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const heading = (page, name) => page.getByRole("heading", { name, exact: true }).waitFor();

/** Runs a server and a browser for a file's tests. Each name is an approver with a mandate of that name, so tests share no inbox. */
export const useConsole = (...names) => useConsoleWith({}, ...names);

/** `args` are the server's, and `issuer` is the one other origin that a tab may visit. */
export function useConsoleWith({ args, issuer }, ...names) {
  let browser, key;
  const mandateOf = (name) => (name === "approver" ? "support" : name);
  const rig = {
    call: (method, request) => JSON.parse(execFileSync(callerBinary, [rig.server.grpc, key, method, JSON.stringify(request)])),
    preview: (name, request) => rig.call("Preview", { mandate_id: mandateOf(name), ...request }),
    ask: (name, request) => rig.call("RequestApproval", { preview: rig.preview(name, request).preview }).request,
    confirm: (preview) => rig.call("Confirm", { preview, attempt_id: "attempt-0123456789abcdef" }),
    report: ({ grant }, succeeded, detail) => rig.call("Report", { request_id: grant.request_id, attempt_id: "attempt-0123456789abcdef", succeeded, detail }),
    invitations: {},

    /** Opens a tab on a device that can make passkeys. */
    async device(t, options) {
      const tab = await openTab(t, browser, { ...rig.server, issuer }, options);
      tab.page.setDefaultTimeout(30_000);
      const cdp = await tab.page.context().newCDPSession(tab.page);
      await cdp.send("WebAuthn.enable");
      const { authenticatorId } = await cdp.send("WebAuthn.addVirtualAuthenticator", {
        options: { protocol: "ctap2", transport: "internal", hasResidentKey: true, hasUserVerification: true, isUserVerified: true },
      });
      return { ...tab, verifies: (isUserVerified) => cdp.send("WebAuthn.setUserVerified", { authenticatorId, isUserVerified }) };
    },

    /** Opens a tab at the inbox of a newly enrolled approver. */
    async enrolled(t, name, options) {
      const tab = await rig.device(t, options);
      await tab.page.goto(rig.invitations[name]);
      await press(tab.page, "Create a passkey");
      await heading(tab.page, "Nothing is waiting for you");
      return tab;
    },
  };

  before(async () => {
    const ids = names.map(mandateOf);
    rig.started = startServer({
      args,
      mandates: Object.fromEntries(ids.map((id) => [`${id}.yaml`, support.replace("mandate_id: support", `mandate_id: ${id}`)])),
    });
    const server = (rig.server = await rig.started);
    for (const name of names) {
      rig.invitations[name] = server.writ(
        "principal", "add", name, "--role", "approver", "--mandate", mandateOf(name), "--passkey-only", "--public-url", server.url);
    }
    key = server.writ("principal", "add", "admin-tools", "--role", "caller", ...ids.flatMap((id) => ["--mandate", id]));
    server.spread();
    browser = await startBrowser();
    await soon(() => !rig.preview(names[0], deletion(1)).error);
  });
  after(() => Promise.all([browser?.close(), rig.server?.stop()]));
  return rig;
}
