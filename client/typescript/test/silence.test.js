import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer as createHttp2Server } from "node:http2";
import { connect, createServer } from "node:net";
import { after, describe, it } from "node:test";

import { connectNodeAdapter } from "@connectrpc/connect-node";
import { Client } from "writ-client";
import { DecisionService } from "writ-client/gen/writ/v1/decision_service_pb";

import { serve, write } from "./stage.js";

const server = await serve(after);

/** Passes bytes to a server. After silence(), the connections that it has pass nothing, and stay open. */
async function layCable(t, addr) {
  const sockets = [];
  const listener = createServer({ allowHalfOpen: true }, (near) => {
    const far = connect(Number(addr.split(":")[1]), "127.0.0.1");
    for (const socket of [near, far]) sockets.push(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  t.after(() => (listener.close(), sockets.forEach((socket) => socket.destroy())));
  return { addr: `127.0.0.1:${listener.address().port}`, silence: () => sockets.forEach((socket) => socket.unpipe()) };
}

describe("a silent connection", { concurrency: true }, () => {
  it("does not cost the next check its answer", async (t) => {
    const cable = await layCable(t, server.grpc);
    const client = server.client({ addr: cable.addr, timeoutMs: 6000 });
    assert.ifError((await client.check("sandbox", write)).error);
    cable.silence();
    assert.ifError((await client.check("sandbox", write)).error);
  });

  it("is replaced even if every call gives up early", async (t) => {
    const cable = await layCable(t, server.grpc);
    const client = server.client({ addr: cable.addr, timeoutMs: 300 });
    for (let round = 0; round < 2; round++) {
      const end = Date.now() + 20_000;
      while (!(await client.check("sandbox", write)).permitted) assert.ok(Date.now() < end);
      cable.silence();
    }
  });

  it("is left by a wait, which keeps a live one without a ping", async (t) => {
    const seen = [];
    const requestApproval = () => (seen.push("wait") === 1 ? new Promise(() => {}) : { request: { id: "answered" } });
    const listener = createHttp2Server(connectNodeAdapter({
      routes: (router) => router.service(DecisionService, { requestApproval }),
      fallback(_, response) { // Even a refusal is a sign of life.
        if (seen.push("probe") === 6) cable.silence();
        response.writeHead(404).end();
      },
    }));
    listener.on("session", (session) => session.on("ping", () => seen.push("ping")));
    await once(listener.listen(0, "127.0.0.1"), "listening");
    t.after(() => listener.close());
    const cable = await layCable(t, `127.0.0.1:${listener.address().port}`);

    const request = await new Client({ addr: cable.addr, timeoutMs: 3000 }).requestApproval({}, { waitMs: 30_000 });
    assert.equal(request.id, "answered");
    assert.deepEqual(seen.slice(0, 7), ["wait", ...Array(5).fill("probe"), "wait"]);
  });
});
