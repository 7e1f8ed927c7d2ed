"""Draw comment.png: the comment on the demo's weather server, which lists no call, styled much as GitHub would.

Run it on Linux, with the project's own Python. It needs `chromium` on the PATH, and a font with emoji.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import cmarkgfm
from cmarkgfm.cmark import Options

HERE = Path(__file__).parent
EXAMPLES = HERE.parent.parent / "examples"
DEMO = "import demo; assert demo.check_fails('weather', demo.WEATHER_EDITS)"
WIDTH = 820

PAGE = """<!doctype html>
<meta charset="utf-8">
<style>
body { margin: 0; color: #1f2328; font: 14px/1.5 "Noto Sans", "Liberation Sans", sans-serif }
main { padding: 16px 16px 0; border: 1px solid #d1d9e0; border-radius: 6px }
h3, p, ul, pre, details { margin: 0 0 16px }
h3 { font-size: 1.25em }
ul { padding-left: 2em }
li + li { margin-top: 0.25em }
sub { font-size: 75% }
code { padding: 0.2em 0.4em; border-radius: 6px; background: #eff1f3; font: 85% "Liberation Mono", monospace }
pre { padding: 16px; border-radius: 6px; background: #f6f8fa }
pre code { padding: 0; background: none }
.removed { color: #82071e; background: #ffebe9 }
.added { color: #116329; background: #dafbe1 }
</style>
<main>COMMENT</main>
<script>document.title = document.body.offsetHeight</script>
"""
CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
]


def comment_as_html() -> str:
    command = [sys.executable, "-B", "-c", DEMO, "--format", "markdown"]
    demo = subprocess.run(command, cwd=EXAMPLES, stdout=subprocess.PIPE, check=True)
    html = cmarkgfm.github_flavored_markdown_to_html(demo.stdout.decode(), options=Options.CMARK_OPT_UNSAFE)
    # GitHub colours the lines of a diff block.
    for sign, kind in (("-", "removed"), (r"\+", "added")):
        html = re.sub(rf"^{sign} .*$", rf'<span class="{kind}">\g<0></span>', html, flags=re.MULTILINE)
    return html


def chromium(page: Path, height: int, task: str) -> str:
    command = ["chromium", *CHROMIUM_FLAGS, f"--user-data-dir={page.parent / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")  # Chromium does not start as root without it.
    command += [f"--window-size={WIDTH},{height}", task, page.as_uri()]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def main() -> None:
    if shutil.which("chromium") is None:
        sys.exit("There is no `chromium` on the PATH. Install it, and run this again.")
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "comment.html")
        page.write_text(PAGE.replace("COMMENT", comment_as_html()), "utf-8")
        # The page puts its own height in its title, so that the picture can be cut to it.
        (height,) = re.findall(r"<title>(\d+)</title>", chromium(page, 1000, "--dump-dom"))
        chromium(page, int(height), f"--screenshot={HERE / 'comment.png'}")


if __name__ == "__main__":
    main()
