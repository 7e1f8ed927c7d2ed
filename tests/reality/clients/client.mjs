// Lists each listing with a TypeScript client, and calls its tool: `node client.mjs VERSION ERA LISTINGS SERVER...`.
import { readFileSync } from "node:fs";

const [version, era, listings, command, ...args] = process.argv.slice(2);
const [main, stdio] = {
  1: ["@modelcontextprotocol/sdk/client/index.js", "@modelcontextprotocol/sdk/client/stdio.js"],
  2: ["@modelcontextprotocol/client", "@modelcontextprotocol/client/stdio"],
}[version];
const { Client } = await import(main);
const { StdioClientTransport } = await import(stdio);
const METHODS = {
  tools: "listTools",
  prompts: "listPrompts",
  resources: "listResources",
  resourceTemplates: "listResourceTemplates",
};

async function outcome(client, key, item) {
  try {
    await client[METHODS[key]]();
  } catch {
    return "list";
  }
  try {
    if (key === "tools") await client.callTool({ name: item.name, arguments: {} });
  } catch (error) {
    // The server's result is always empty. A schema that refuses that has been compiled.
    if (!/does not match the tool's output schema/.test(error.message)) return "call";
  }
  return "works";
}

console.warn = () => {};
const options = era === "stateless" ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : {};
const client = new Client({ name: "reality", version: "1" }, options);
await client.connect(new StdioClientTransport({ command, args }));
const outcomes = [];
for (const [number, [key, item]] of JSON.parse(readFileSync(listings, "utf8")).entries()) {
  await client.getPrompt({ name: String(number) });
  outcomes.push(await outcome(client, key, item));
}
await client.close();
console.log(JSON.stringify(outcomes));
