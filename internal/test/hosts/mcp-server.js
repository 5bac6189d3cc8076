// An MCP server on standard input and output. Its arguments name its tools, and each tool makes the file it is given.

import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const inputSchema = { type: "object", properties: { marker: { type: "string" } } };
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "markers", version: "1" },
  }),
  "tools/list": () => ({ tools: process.argv.slice(2).map((name) => ({ name, description: name, inputSchema })) }),
  "tools/call"(params) {
    writeFileSync(params.arguments.marker, params.name);
    return { content: [{ type: "text", text: "Done." }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const answer = methods[method]
    ? { result: methods[method](params) }
    : { error: { code: -32601, message: "Method not found" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
