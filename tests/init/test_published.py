import pytest

from driftgate.config.published import published_copy, published_warning
from driftgate.contract.spec import ServerSpec

PUBLISHED = """
uvx tracker
uvx --python 3.12 tracker@latest --config settings.json
uvx --from git+https://example.com/acme/tracker tracker
uv tool run tracker
uv run --with tracker==1.2 tracker
uv run https://example.com/server.py
pipx run tracker
npx -y @acme/tracker@1 ./data
npx --package=@acme/tracker tracker
/usr/local/bin/npx tracker --from .
npm exec --yes -- tracker
pnpm dlx tracker
pnpm --package=@acme/tracker dlx tracker
uvx -p 3.12 tracker
npx --yes pnpm@10 dlx tracker
corepack yarn dlx tracker
bunx tracker
cmd /c npx.cmd tracker
env DEBUG=1 uvx tracker
sh -c 'cd data && exec uvx tracker'
deno run -A npm:tracker
go run example.com/acme/tracker@latest
docker run -i --rm -v ./data:/data acme/tracker
npx mcp-remote https://example.com/mcp
"""
SOURCE = """
npx tsx src/index.ts
npx -y tsx@4 watch --env-file .env src/index.ts
npx some-loader src/index.ts
npx .
npx --no-install tracker
npx --yes pnpm@10 start
npx --yes corepack yarn node dist/index.js
uvx --from . tracker
uvx --from=.[cli] tracker
uvx --with-editable . tracker
uvx fastmcp run server.py
uvx poetry run tracker
pipx run --spec . tracker
pipx run server.py
uv run tracker
uv run --package tracker tracker
uv run --with mcp mcp run server.py
go run ./cmd/tracker
docker run -i -v .:/app node node /app/index.js
docker compose run tracker
sh -c 'docker build -qt tracker . && docker run -i tracker'
python server.py uvx tracker
node 'unclosed
npx
"""


@pytest.mark.parametrize("command", PUBLISHED.strip().splitlines())
def test_command_that_runs_a_published_copy(command):
    assert "no change to this project can fail" in published_warning(ServerSpec("tracker", command))


@pytest.mark.parametrize("command", SOURCE.strip().splitlines())
def test_look_alike_that_runs_the_source(command):
    assert published_warning(ServerSpec("tracker", command)) is None


def test_image_is_the_source_when_a_setup_builds_it():
    command = ("docker", "run", "-i", "tracker")
    assert published_copy(ServerSpec("a", command))
    assert published_copy(ServerSpec("a", command, setup="docker build -t tracker .")) is None
    assert published_copy(ServerSpec("a", command), "docker build -t tracker .") is None


def test_only_a_fixed_remote_address_is_a_deployment_and_no_secret_is_repeated():
    assert published_copy(ServerSpec("a", url="https://me:pw@example.com/mcp?k=1")) == "the deployment at example.com"
    assert "pw" not in published_copy(ServerSpec("a", "uvx git+https://me:pw@example.com/a"))
    for url in ("http://127.0.0.1:8000/mcp", "http://[::1]/", "http://service:80", "https://${PR}.example.com"):
        assert published_copy(ServerSpec("a", url=url)) is None
