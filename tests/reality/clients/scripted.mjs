// A stdio server that answers each method as its argument says: `node scripted.mjs '{"METHOD": RESPONSE}'`.
// A list of responses is given in turn.
import { createInterface } from "node:readline";

const responses = JSON.parse(process.argv[2]);
createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  const scripted = responses[method] ?? { jsonrpc: "2.0", error: { code: -32601, message: "Method not found" } };
  if (id !== undefined) console.log(JSON.stringify({ id, ...(Array.isArray(scripted) ? scripted.shift() : scripted) }));
});
