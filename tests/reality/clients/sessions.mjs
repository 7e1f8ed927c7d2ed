// Connects, lists and calls with a TypeScript client, once for each server: `node sessions.mjs VERSION ERA SERVERS`.
// Each server is a command, or a URL with headers. Each of its tools gets "works", or the step that failed.
import { readFileSync } from "node:fs";

const [version, era, servers] = process.argv.slice(2);
const modules = {
  1: ["index", "stdio", "streamableHttp"].map((name) => `@modelcontextprotocol/sdk/client/${name}.js`),
  2: ["@modelcontextprotocol/client", "@modelcontextprotocol/client/stdio"],
}[version];
const sdk = Object.assign({}, ...(await Promise.all(modules.map((name) => import(name)))));

async function outcome({ command, url, headers, tools = ["t"], seconds = 180 }) {
  const patience = { timeout: seconds * 1000 };
  const options = era === "stateless" ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : {};
  const client = new sdk.Client({ name: "reality", version: "1" }, options);
  const transport = url
    ? new sdk.StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } })
    : new sdk.StdioClientTransport({ command: command[0], args: command.slice(1), stderr: "ignore" });
  let step = "connect";
  try {
    await client.connect(transport, patience);
    step = "list";
    await client.listTools(undefined, patience);
    step = "call";
    const outcomes = [];
    for (const name of tools) {
      const called = client.callTool({ name, arguments: {} }, ...(version === "1" ? [undefined] : []), patience);
      outcomes.push(await called.then((result) => (result.isError ? step : "works")).catch(() => step));
    }
    return outcomes;
  } catch {
    return tools.map(() => step);
  } finally {
    await client.close();
  }
}

console.warn = () => {};
const outcomes = [];
for (const server of JSON.parse(readFileSync(servers, "utf8"))) outcomes.push(...(await outcome(server)));
console.log(JSON.stringify(outcomes));
process.exit();
