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
    data: str | None = None  # its `before-calls`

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


@dataclass(frozen=True)
class Untuned:
    """A server that the generated calls were first tried on after its bugs had been written."""

    releases: tuple[Published, ...]  # each harmless after the one before it
    bugs: Mapping[str, tuple[str, str, str]]  # by the tool that it breaks: a file of the first release, and an edit
    missed: frozenset[str] = frozenset()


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

_OLD_PINS = "mcp==1.6.0 pydantic==2.10.6 atlassian-python-api==4.0.3 markdown-to-confluence==0.3.2"
# The two releases, and tools that broke between them.
REGRESSIONS = {
    "notion": (SERVERS["notion"], SERVERS["notion"].at("2.4.0", "2026-06-19"), "API-create-a-comment"),
    "atlassian": (SERVERS["atlassian"].at("0.7.1", _OLD_PINS), SERVERS["atlassian"].at("0.8.0", _OLD_PINS),
                  "jira_search jira_get_board_issues jira_get_worklog jira_update_issue"),
    "filesystem": (SERVERS["filesystem"], SERVERS["filesystem"].at("2025.11.25", "2025-11-27"),
                   "directory_tree list_directory_with_sizes move_file"),
    "dependency": (SERVERS["atlassian"], SERVERS["atlassian"].at("0.21.0", "atlassian-python-api==5.0.8"),
                   "confluence_add_comment confluence_add_label confluence_get_attachments confluence_get_labels"),
}

_OBSIDIAN = Published("mcp-obsidian", "0.2.2", "mcp<2", "mcp-obsidian", keys("OBSIDIAN_API_KEY"))
_AWS = Published("awslabs.aws-documentation-mcp-server", "1.1.20", "mcp<2", "awslabs.aws-documentation-mcp-server")
_GIT = Published("mcp-server-git", "2025.12.18", "mcp<2", "mcp-server-git",
                 data='cd "$DRIFTGATE_SCRATCH" && git init -qb main samples && cd samples && echo a > a && '
                      "git add a && git -c user.name=a -c user.email=a@example.com commit -qm first")
_AIRTABLE = Published("airtable-mcp-server", "1.12.0", "2026-03-01", "dist/main.js", keys("AIRTABLE_API_KEY"))
_BRAVE = Published("@brave/brave-search-mcp-server", "2.0.80", "2026-04-23", "dist/index.js", keys("BRAVE_API_KEY"))
UNTUNED = {
    "obsidian": Untuned((_OBSIDIAN, _OBSIDIAN.at("0.2.3")), {
        "obsidian_simple_search": ("obsidian.py", "'contextLength': context_length", "'contextLength': 100"),
        "obsidian_append_content": ("obsidian.py", "self._get_headers() | {'Content-Type': 'text/markdown'}",
                                    "{'Content-Type': 'text/markdown'}"),
        "obsidian_batch_get_file_contents": ("obsidian.py", 'result.append(f"# {filepath}\\n\\n{content}',
                                             'return (f"# {filepath}\\n\\n{content}'),
    }),
    "aws-documentation": Untuned((_AWS, _AWS.at("1.1.21"), _AWS.at("1.1.23")), {
        "search_documentation": ("server_aws.py", "    if guide_types:", "    if guide_types and product_types:"),
        "read_documentation": ("server_utils.py", "start_index, max_length)\n\n", "start, max_length)\n\n"),
        "recommend": ("server_aws.py", "?path={url_str}&session", "?session"),
    }),
    "git": Untuned((_GIT, _GIT.at("2026.1.14"), _GIT.at("2026.6.4")), {
        "git_log": ("server.py", "commit.authored_datetime}\\n", "commit.authored_time}\\n"),
        "git_branch": ("server.py", 'b_type = "-a"', 'b_type = "-all"'),
        "git_create_branch": ("server.py", "base = repo.active_branch", "base = repo.active_branch()"),
    }),
    "airtable": Untuned((_AIRTABLE, _AIRTABLE.at("1.13.0", "2026-03-09"), _AIRTABLE.at("1.14.0", "2026-07-29")), {
        "list_records": ("airtableService.js", "if (sortOption.direction)", "if (options.direction)"),
        "create_comment": ("airtableService.js", "body.parentCommentId = parentCommentId",
                           "body.parentCommentId = parentId"),
        "delete_records": ("airtableService.js", "response.records.map(({ id })", "response.record.map(({ id })"),
    }, missed=frozenset({"delete_records"})),
    "brave": Untuned((_BRAVE, _BRAVE.at("2.0.82", "2026-05-16"), _BRAVE.at("2.1.3", "2026-08-22")), {
        "brave_news_search": ("dist/tools/news/index.js", "age: newsResult.age", "age: newsResults.age"),
        "brave_image_search": ("dist/tools/images/index.js", "'images', params)",
                               "'images', { ...params, country: undefined })"),
        "brave_video_search": ("dist/tools/videos/index.js", "await API.issueRequest(", "await API.issueRequests("),
    }),
}
# fmt: on
