// Writ's own MCP endpoint, as JavaScript programs reach it.

import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { after, test } from "node:test";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { parseKeys, Verifier } from "writ-client";

import { readRepo, serve } from "./stage.js";

const server = await serve(after);
const base = `http://${server.http}`;
const { sandbox: mandate } = JSON.parse(readRepo("internal/test/conformance/cases.json")).mandates;
const actionText = readRepo("internal/policy/starter/files/sandbox.json");
const action = JSON.parse(actionText);
const clientInfo = { name: "writ-test", version: "0" };

function answer({ isError, structuredContent, content }) {
  assert.ok(!isError, content[0]?.text);
  assert.deepEqual(JSON.parse(content[0].text), structuredContent);
  return structuredContent;
}

async function withFetch(url, headers, body) {
  const reply = await fetch(url, { method: "POST", headers, body });
  return { status: reply.status, session: reply.headers.get("mcp-session-id"), body: await reply.json() };
}

// fetch adds an Accept header of its own.
async function withHttp(url, headers, body) {
  const [reply] = await once(request(url, { method: "POST", headers }).end(body), "response");
  return { status: reply.statusCode, session: reply.headers["mcp-session-id"] ?? null, body: await json(reply) };
}

for (const path of ["/mcp", "/v1/mcp"]) {
  for (const [version, mode] of [["2025-11-25", "legacy"], ["2026-07-28", "auto"]]) {
    test(`the official client works against ${path} in ${version}`, async (t) => {
      const mcp = new Client(clientInfo, { versionNegotiation: { mode } });
      const requestInit = { headers: { authorization: `Bearer ${server.keys.caller}` } };
      await mcp.connect(new StreamableHTTPClientTransport(new URL(path, base), { requestInit }));
      t.after(() => mcp.close());
      assert.equal(mcp.getNegotiatedProtocolVersion(), version);

      // Once it has listed the tools, the client holds each answer to its output schema.
      const { tools } = await mcp.listTools();
      assert.deepEqual(tools.map((tool) => tool.name).sort(), ["check_action", "validate_mandate"]);
      assert.ok(tools.every((tool) => tool.outputSchema && !!tool.annotations.readOnlyHint === (tool.name !== "check_action")));
      const call = async (name, args) => answer(await mcp.callTool({ name, arguments: args }));

      assert.equal((await call("validate_mandate", { mandate })).valid, true);
      assert.equal((await call("validate_mandate", { mandate: { ...mandate, default: "permit" } })).valid, false);
      const denied = { ...action, operation: { ...action.operation, target: "/etc/passwd" } };
      assert.equal((await call("check_action", { mandate, action: denied })).outcome, "deny");

      const { receipt } = await call("check_action", { mandate_id: "sandbox", action });
      const keys = parseKeys(await (await fetch(`${base}/.well-known/jwks.json`)).text());
      assert.equal(new Verifier({ keys, mandateId: "sandbox" }).receipt(receipt, actionText).clause, "permit-workspace");

      const { resources } = await mcp.listResources();
      assert.ok(resources.length >= 5);
      for (const { uri } of resources) assert.ok((await mcp.readResource({ uri })).contents[0].text, uri);
    });
  }

  for (const accept of ["none", "fetch's own", "application/json", "text/event-stream", "application/json, text/event-stream", "text/html"]) {
    test(`a bare initialize and tools/call work against ${path} with Accept: ${accept}`, async () => {
      const headers = { "content-type": "application/json", ...(accept.includes("/") && { accept }) };
      const post = async (method, params) => {
        const send = accept === "none" ? withHttp : withFetch;
        const { status, session, body } = await send(base + path, headers, JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }));
        assert.deepEqual([status, session, body.error], [200, null, undefined]);
        return body.result;
      };
      assert.equal((await post("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo })).protocolVersion, "2025-11-25");
      assert.equal(answer(await post("tools/call", { name: "check_action", arguments: { mandate, action } })).outcome, "permit");
      assert.equal(answer(await post("tools/call", { name: "validate_mandate", arguments: { mandate } })).valid, true);
    });
  }
}
