"""The action's entry: read the event, and either check a commit or answer a comment."""

import argparse
import os
from collections.abc import Mapping
from typing import NoReturn

from driftgate.action.check_run import CheckRun, could_not_check
from driftgate.action.commands.answer import answer_comment
from driftgate.action.events import NothingToCheck, find_target, read_event
from driftgate.action.github.api import GitHubApi
from driftgate.action.outputs import write_outputs
from driftgate.action.runner import Runner
from driftgate.action.settings import Action, Settings
from driftgate.launch.debug_log import show_debug_log
from driftgate.process import exit_now, prepare_process


def run() -> NoReturn:
    parser = argparse.ArgumentParser(description="The driftgate action. Its inputs come from the environment.")
    parser.add_argument("--host", action="store_true", help="run servers as this user, on the runner's own toolchain")
    on_host = parser.parse_args().host
    prepare_process()
    if os.environ.get("DRIFTGATE_DEBUG") or os.environ.get("RUNNER_DEBUG"):
        show_debug_log(os.environ)
    exit_now(main(dict(os.environ), on_host=on_host))


def main(environ: Mapping[str, str], *, on_host: bool = False) -> int:
    settings = Settings(environ)
    runner = Runner(environ)
    try:
        api = GitHubApi(settings.api_url, settings.variable("GITHUB_REPOSITORY"), settings.token)
        action = Action(settings, runner, api, on_host)
        event = read_event(settings)
        if event.name == "issue_comment":
            return answer_comment(action, event)
        return CheckRun(action, find_target(event, settings, api)).run()
    except NothingToCheck as reason:
        runner.annotate("notice", f"Nothing to check. {reason}")
        return 0
    except (Exception, KeyboardInterrupt) as error:
        verdict = could_not_check(error, settings)
        write_outputs(settings, runner, verdict)
        return verdict.exit_code
