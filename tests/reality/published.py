"""Published servers: how each is installed and started, with dummy credentials."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from reality.installs import node_home, python_home

SCRATCH = "${DRIFTGATE_SCRATCH}"


@dataclass(frozen=True)
class Published:
    package: str
    version: str
    # A release gets the dependencies of its day: for Node those published before a date, and for Python these pins.
    dependencies: str
    program: str  # for Node the script inside the package, and for Python the console script; then its arguments
    env: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_node(self):
        return self.program.split()[0].endswith("js")

    def at(self, version, dependencies=None):
        return replace(self, version=version, dependencies=dependencies or self.dependencies)

    def install(self):
        name = f"{self.package.split('/')[-1]}-{self.version}"
        if self.is_node:
            return node_home(name, f"{self.package}@{self.version}", "--before", self.dependencies)
        pins = self.dependencies.split()
        name = "-".join([name, *pins]).replace("=", "").replace("<", "")
        return python_home(name, f"{self.package}=={self.version}", *pins)

    def command(self, home=None):
        home = home or self.install()
        program, *arguments = self.program.split()
        if self.is_node:
            return ["node", str(home / "node_modules" / self.package / program), *arguments]
        return [str(home / "bin/python"), str(home / "bin" / program), *arguments]


def keys(*names, **others):
    return dict.fromkeys(names, "dummy-credential-1234") | others


OFFICIAL = "@modelcontextprotocol/server-"
_ATLASSIAN = keys(
    "JIRA_API_TOKEN",
    "CONFLUENCE_API_TOKEN",
    JIRA_URL="https://example.atlassian.net",
    CONFLUENCE_URL="https://example.atlassian.net/wiki",
    JIRA_USERNAME="user@example.com",
    CONFLUENCE_USERNAME="user@example.com",
)
_SLACK = keys("SLACK_BOT_TOKEN", SLACK_TEAM_ID="T0001")

# fmt: off
SERVERS = {
    "tavily": Published("tavily-mcp", "0.2.16", "2026-01-30", "build/index.js", keys("TAVILY_API_KEY")),
    "notion": Published("@notionhq/notion-mcp-server", "2.2.1", "2026-03-07", "bin/cli.mjs", keys("NOTION_TOKEN")),
    "github": Published(f"{OFFICIAL}github", "2025.1.23", "2025-01-25", "dist/index.js",
                        keys("GITHUB_PERSONAL_ACCESS_TOKEN")),
    "slack": Published(f"{OFFICIAL}slack", "2025.1.17", "2025-01-19", "dist/index.js", _SLACK),
    "context7": Published("@upstash/context7-mcp", "2.1.8", "2026-04-15", "dist/index.js", keys("CONTEXT7_API_KEY")),
    "exa": Published("exa-mcp-server", "3.1.8", "2026-02-11", ".smithery/stdio/index.cjs", keys("EXA_API_KEY")),
    "firecrawl": Published("firecrawl-mcp", "3.20.4", "2026-06-11", "dist/index.js", keys("FIRECRAWL_API_KEY")),
    "gitlab": Published("@zereight/mcp-gitlab", "2.0.34", "2026-03-24", "build/index.js",
                        keys("GITLAB_PERSONAL_ACCESS_TOKEN", USE_GITLAB_WIKI="true", USE_MILESTONE="true",
                             USE_PIPELINE="true")),
    "filesystem": Published(f"{OFFICIAL}filesystem", "2025.8.21", "2025-08-23", f"dist/index.js {SCRATCH}"),
    "memory": Published(f"{OFFICIAL}memory", "2025.9.25", "2025-09-27", "dist/index.js",
                        {"MEMORY_FILE_PATH": f"{SCRATCH}/memory.json"}),
    "atlassian": Published("mcp-atlassian", "0.21.0", "atlassian-python-api==4.0.7", "mcp-atlassian", _ATLASSIAN),
    "wikipedia": Published("wikipedia-mcp", "1.6.0", "mcp<2 fastmcp<3", "wikipedia-mcp"),
    "time": Published("mcp-server-time", "2025.7.1", "mcp<2", "mcp-server-time --local-timezone UTC"),
    "excel": Published("excel-mcp-server", "0.1.6", "mcp<2", "excel-mcp-server stdio"),
}
# fmt: on
