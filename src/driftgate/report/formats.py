"""The report formats by name. Each is imported on use, since Markdown alone needs Jinja."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from driftgate.policy.verdict import Verdict

FORMATS = ("text", "json", "markdown", "changelog", "mcpdrift")


def render(verdict: "Verdict", name: str, *, colour: bool = False) -> str:
    if name == "markdown":
        from driftgate.report.markdown import render_markdown

        return render_markdown(verdict)
    if name == "changelog":
        from driftgate.report.changelog import render_changelog

        return render_changelog(verdict)
    if name == "text":
        from driftgate.report.terminal import render_text

        return render_text(verdict, colour=colour)
    from driftgate.report.data import dump, report

    if name == "json":
        return dump(report(verdict))
    from driftgate.mcpdrift.report import mcpdrift_report

    return dump(mcpdrift_report(verdict))
