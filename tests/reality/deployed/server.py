"""One source for each Python framework: `python server.py FRAMEWORK [PORT] [HABIT]...`.

With a port it speaks HTTP. Its habits are `guarded` (it wants a token), `any-host`, `loopback-only` and `no-ping`.
"""

import sys

framework, *words = sys.argv[1:]
port = int(words[0]) if words and words[0].isdigit() else None
origin = f"http://127.0.0.1:{port}"
TOKEN, ISSUER = "dummy-token-1234", "https://login.example.com"
built, run = {}, {}

if framework.startswith("fastmcp"):
    from fastmcp import Context
    from fastmcp import FastMCP as Server
    from fastmcp.server.auth import RemoteAuthProvider
    from fastmcp.server.auth.providers.jwt import StaticTokenVerifier

    if "guarded" in words:
        verifier = StaticTokenVerifier({TOKEN: {"client_id": "reality"}})
        built["auth"] = RemoteAuthProvider(verifier, [ISSUER], base_url=origin)
    run = {"show_banner": False} | ({"transport": "http", "port": port} if port else {})
else:
    from mcp.server.auth.provider import AccessToken
    from mcp.server.auth.settings import AuthSettings
    from mcp.server.transport_security import TransportSecuritySettings

    class Verifier:
        async def verify_token(self, token):
            return AccessToken(token=token, client_id="reality", scopes=[]) if token == TOKEN else None

    if "guarded" in words:
        built["token_verifier"] = Verifier()
        built["auth"] = AuthSettings(issuer_url=ISSUER, resource_server_url=f"{origin}/mcp")
    web = {"port": port} if port else {}
    if "any-host" in words or "loopback-only" in words:
        checks = {"enable_dns_rebinding_protection": "loopback-only" in words, "allowed_hosts": ["127.0.0.1:*"]}
        web["transport_security"] = TransportSecuritySettings(**checks)
    run = {"transport": "streamable-http"} if port else {}
    try:
        from mcp.server.mcpserver import Context
        from mcp.server.mcpserver import MCPServer as Server

        run |= web
    except ImportError:
        from mcp.server.fastmcp import Context
        from mcp.server.fastmcp import FastMCP as Server

        built |= web

server = Server("notes", **built)


@server.tool()
def t() -> str:
    return "found"


@server.tool()
def counts() -> list[int]:
    return [1, 2]


@server.tool()
async def logs(ctx: Context) -> str:
    await ctx.info("Working")
    await ctx.report_progress(1, 2)
    return "done"


@server.tool()
async def pings(ctx: Context) -> str:
    if "no-ping" not in words:
        await ctx.session.send_ping()
    return "done"


server.run(**run)
