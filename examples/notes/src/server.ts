// A small notebook, as an MCP server on the official TypeScript SDK.

import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const Note = z.object({
  text: z.string().min(1).max(2000),
  tags: z.array(z.string()).optional(),
});

const notes: z.infer<typeof Note>[] = [];
const server = new McpServer({ name: "notes", version: "1.0.0" });

server.registerTool("add", { description: "Add a note.", inputSchema: z.object({ note: Note }) }, ({ note }) => {
  notes.push(note);
  return { content: [{ type: "text", text: "Added." }] };
});

server.registerTool(
  "find",
  {
    description: "Find the notes that contain some text.",
    inputSchema: z.object({ query: z.string(), limit: z.int().min(1).max(100).default(20) }),
    annotations: { readOnlyHint: true },
  },
  ({ query, limit }) => {
    const found = notes.filter((note) => note.text.includes(query)).slice(0, limit);
    return { content: found.map(({ text }) => ({ type: "text", text })) };
  },
);

await server.connect(new StdioServerTransport());
