// A scripted model on loopback, in each host's wire format. It makes the given tool calls, one a turn, and then stops.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const event = (data) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;

// In each format, `results` finds what the tools have answered so far, and `reply` streams a call or the end.

export const anthropic = {
  path: /\/messages(\?|$)/,
  results: (body) => body.messages.flatMap((message) => message.content).filter((part) => part.type === "tool_result"),
  reply(call, id) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const [block, delta] = call
      ? [
          { type: "tool_use", id, name: call.name, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text: "Done." },
        ];
    return [
      { type: "message_start", message: { id, type: "message", role: "assistant", model: "mock", content: [], usage } },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ].map(event);
  },
};

export const openai = {
  path: /\/responses$/,
  results: (body) => body.input.filter((item) => item.type?.endsWith("_call_output")),
  reply(call, id) {
    let item = { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
    if (typeof call?.input === "string") {
      item = { type: "custom_tool_call", call_id: id, ...call };
    } else if (call) {
      const { input, ...names } = call;
      item = { type: "function_call", call_id: id, ...names, arguments: JSON.stringify(input) };
    }
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id } },
    ].map(event);
  },
};

export const google = {
  path: /:streamGenerateContent/,
  results: (body) => body.contents.flatMap((turn) => turn.parts).filter((part) => part.functionResponse),
  reply(call) {
    const part = call ? { functionCall: { name: call.name, args: call.input } } : { text: "Done." };
    const candidates = [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }];
    return [`data: ${JSON.stringify({ candidates })}\n\n`];
  },
};

// The caller fills in `calls`. `results` holds, as text, what the host has said of each, and `finished` aborts after
// the last.
export async function startModel(format) {
  const script = new AbortController();
  const model = { calls: [], results: [], finished: script.signal };
  const server = createServer(async (request, response) => {
    if (request.method !== "POST" || !format.path.test(request.url)) {
      response.writeHead(404).end();
      return;
    }
    const body = await json(request);
    let call;
    // A request with no tools is a side question, such as for a title.
    if (body.tools?.length) {
      model.results = format.results(body).map((result) => JSON.stringify(result));
      call = model.calls[model.results.length];
      if (!call) script.abort();
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(format.reply(call, `call_${model.results.length}`).join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(model, { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close() });
}
