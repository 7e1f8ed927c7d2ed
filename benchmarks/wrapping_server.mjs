// A stdio server with any number of tools, which each send one HTTPS request: `node wrapping_server.mjs TOOLS`.
import { createInterface } from "node:readline";

const properties = {
  project_id: { type: "string" },
  query: { type: "string" },
  state: { enum: ["open", "closed"] },
  labels: { type: "array", items: { type: "string" } },
  page: { type: "integer" },
  archived: { type: "boolean" },
};
const tools = Array.from({ length: Number(process.argv[2]) }, (_, number) => ({
  name: `list_things_${number}`,
  description: `Lists the things of kind ${number}.`,
  inputSchema: { type: "object", properties, required: ["project_id"] },
}));

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "wrapper", version: "1" },
  }),
  "tools/list": () => ({ tools }),
  "tools/call": async ({ name, arguments: { project_id, ...query } }) => {
    const url = `https://api.example.com/projects/${project_id}/${name}?${new URLSearchParams(query)}`;
    const reply = await fetch(url, { headers: { Authorization: `Bearer ${process.env.API_TOKEN}` } });
    return { content: [{ type: "text", text: await reply.text() }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const reply = methods[method]
    ? { result: await methods[method](params) }
    : { error: { code: -32601, message: "Method not found" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}
