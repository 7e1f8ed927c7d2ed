// One source for each TypeScript SDK: `node server.mjs FRAMEWORK [PORT] [HABIT]...`. With a port it speaks HTTP.
// Its habits are those of server.py, and `one-session`: a single transport for all clients.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";

const [framework, ...words] = process.argv.slice(2);
const port = Number(words[0]);
const has = (habit) => words.includes(habit);
const url = new URL(`http://127.0.0.1:${port || 1}/mcp`);
const isSecond = framework === "server-2";
const first = (path) => import(`@modelcontextprotocol/sdk/server/${path}.js`);
const sdk = await (isSecond ? import("@modelcontextprotocol/server") : first("mcp"));
const text = (words) => ({ content: [{ type: "text", text: words }] });

function build() {
  const server = new sdk.McpServer({ name: "notes", version: "1" });
  for (const name of ["t", "counts", "logs"]) server.registerTool(name, {}, () => text("found"));
  server.registerTool("pings", {}, async () => {
    if (!has("no-ping")) await server.server.ping();
    return text("done");
  });
  return server;
}

const login = "https://login.example.com";
const oauthMetadata = {
  issuer: login,
  authorization_endpoint: `${login}/authorize`,
  token_endpoint: `${login}/token`,
  response_types_supported: ["code"],
};
const verifier = (refusal) => ({
  async verifyAccessToken(token) {
    if (token !== "dummy-token-1234") throw refusal();
    return { token, clientId: "reality", scopes: [], expiresAt: 4e9 };
  },
});

async function serveSecond() {
  const { toNodeHandler } = await import("@modelcontextprotocol/node");
  const handler = sdk.createMcpHandler(build);
  const gate = sdk.requireBearerAuth({
    verifier: verifier(() => new sdk.OAuthError(sdk.OAuthErrorCode.InvalidToken, "Unknown")),
    resourceMetadataUrl: sdk.getOAuthProtectedResourceMetadataUrl(url),
  });
  async function fetch(request) {
    const foreign = has("loopback-only") && sdk.hostHeaderValidationResponse(request, ["127.0.0.1"]);
    const metadata = has("guarded") && sdk.oauthMetadataResponse(request, { oauthMetadata, resourceServerUrl: url });
    const passed = foreign || metadata || (has("guarded") && (await gate(request)));
    return passed instanceof Response ? passed : handler.fetch(request);
  }
  createServer(toNodeHandler({ fetch })).listen(port, "127.0.0.1");
}

async function serveFirst() {
  const { default: express } = await import("express");
  const { StreamableHTTPServerTransport } = await first("streamableHttp");
  const app = express();
  if (has("guarded")) {
    const [router, bearer, errors] = await Promise.all(["router", "middleware/bearerAuth", "errors"].map((name) => first(`auth/${name}`)));
    app.use(router.mcpAuthMetadataRouter({ oauthMetadata, resourceServerUrl: url }));
    const resourceMetadataUrl = router.getOAuthProtectedResourceMetadataUrl(url);
    app.use(bearer.requireBearerAuth({ verifier: verifier(() => new errors.InvalidTokenError("Unknown")), resourceMetadataUrl }));
  }
  const transports = [];
  app.all("/mcp", express.json(), async (request, response) => {
    const session = request.headers["mcp-session-id"];
    let transport = has("one-session") ? transports[0] : transports.find((one) => session && one.sessionId === session);
    if (!transport) {
      const hosts = { enableDnsRebindingProtection: has("loopback-only"), allowedHosts: [url.host] };
      transports.push((transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID, ...hosts })));
      await build().connect(transport);
    }
    await transport.handleRequest(request, response, request.body);
  });
  app.listen(port, "127.0.0.1");
}

if (port) await (isSecond ? serveSecond() : serveFirst());
else if (isSecond) (await import("@modelcontextprotocol/server/stdio")).serveStdio(build);
else await build().connect(new (await first("stdio")).StdioServerTransport());
