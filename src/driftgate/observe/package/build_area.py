"""The temporary place where one project is copied, packed and installed, and the way that tools are run there."""

import itertools
import os
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from driftgate.contract.spec import ServerSpec
from driftgate.launch import copy_script
from driftgate.launch.commands import Finished
from driftgate.observe.package import logs
from driftgate.observe.package.record import Blocked, Failed, Fault, Stage
from driftgate.observe.package.surroundings import search_path, tools_environment, with_copy_in_place
from driftgate.observe.run import Run
from driftgate.toolchains.workspaces import Project, repository_of

TOOL_SECONDS = 15 * 60

_OUR_PYTHON = (sys.executable, "-I", "-S", "-X", "utf8")
_MAKE_FOLDER = """
import os, sys
os.mkdir(sys.argv[1])
for index, name in enumerate(sys.argv[2:]):
    with open(os.path.join(sys.argv[1], name), "w") as file:
        file.write(os.environ[f"DRIFTGATE_FILE_{index}"])
"""
_MAKE_LINKS = """
import os, sys
for target in sys.argv[2:]:
    os.symlink(target, os.path.join(sys.argv[1], os.path.basename(target)), os.path.isdir(target))
"""
_PRINT_FILE = "import sys; sys.stdout.buffer.write(open(sys.argv[1], 'rb').read())"


class BuildArea:
    """Files here are written by the server's user too, so a link that it plants leads nowhere that it could not go."""

    def __init__(self, run: Run, spec: ServerSpec, project: Project) -> None:
        self.project = project
        self.source = run.launch(spec)
        self.root = run.temporary_folder()
        holders = [project.workspace, *project.published]
        self.checkout = _own_repository(project.folder) or Path(os.path.commonpath([run.host.root.resolve(), *holders]))
        self._run = run
        self._numbers = itertools.count(1)

    def copy(self) -> None:
        if self.root.is_relative_to(self.checkout):
            raise Blocked("other", "The temporary folder is inside the checkout. Set TMPDIR to another one.")
        self._do_chore([copy_script.__file__, self.checkout, self.copy_of(self.checkout), self.project.workspace])

    def copy_of(self, folder: Path) -> Path:
        return self.root / "copy" / self.checkout.name / folder.relative_to(self.checkout)

    def new_folder(self, purpose: str, files: Mapping[str, str] = {}) -> Path:
        folder = self.root / f"{purpose}-{next(self._numbers)}"
        contents = {f"DRIFTGATE_FILE_{index}": text for index, text in enumerate(files.values())}
        self._do_chore(["-c", _MAKE_FOLDER, folder, *files], contents)
        return folder

    def link_into(self, folder: Path, targets: Sequence[Path]) -> None:
        """Where links cannot be made, as for some users of Windows, the folder goes without."""
        if targets:
            self.run([*_OUR_PYTHON, "-c", _MAKE_LINKS, folder, *targets], self.root)

    def read(self, file: Path) -> str:
        """The end of a file, or nothing if it cannot be read."""
        if not os.path.isfile(file):
            return ""
        done = self.run([*_OUR_PYTHON, "-c", _PRINT_FILE, file], self.root)
        if done.status != 0:
            return ""
        return done.output

    def find_tool(self, name: str) -> str | None:
        folders = [str(self.source.cwd / folder) for folder in search_path(self.source.env).split(os.pathsep)]
        return shutil.which(name, path=os.pathsep.join(folders))

    def run(self, argv: Sequence[str | Path], cwd: Path, variables: Mapping[str, str] = {}) -> Finished:
        """Run a tool with the server's settings, such as its registry, but without a way to its source."""
        env = tools_environment(self.source.env, self.source.cwd)
        return self._finished(
            argv, cwd, with_copy_in_place(env, self.checkout, self.copy_of(self.checkout)) | dict(variables)
        )

    def run_as_source(self, argv: Sequence[str | Path]) -> Finished:
        return self._finished(argv, self.source.cwd, self.source.env)

    def require(self, stage: Stage, done: Finished, more_log: str = "") -> None:
        """Raise unless the tool succeeded. It is the package's fault only if the registry and the disk were fine."""
        if done.status == 0:
            return
        if line := logs.registry_trouble(f"{done.output}\n{more_log}"):
            raise Blocked("registry", self.shown(line), self.shown(done.log))
        if "no space left on device" in done.output.lower():
            raise Blocked("other", "The disk is full.", self.shown(done.log))
        line = logs.telling_line(f"{more_log}\n{done.output}") or logs.last_line(done.output)
        raise Failed(Fault(stage, self.shown(line)), log=done.output)

    def shown(self, text: str) -> str:
        """The text without secrets, and without this machine's folders."""
        text = self.source.redactor.log(text)
        root = re.escape(str(self.root))
        text = re.sub(rf"(file://)?{root}\S*?[/\\](site-packages|node_modules)[/\\]", "", text)
        text = text.replace(str(self.copy_of(self.checkout)), "<root>")
        text = re.sub(rf"{root}([/\\]\w+-\d+)?", "<package>", text)
        places = {str(self.checkout): "<root>", self.source.env.get("HOME", ""): "<home>", sys.prefix: "<python>"}
        for folder in sorted(places, key=len, reverse=True):
            if len(Path(folder).parts) > 1:
                text = re.sub(rf"{re.escape(folder)}(?![\w-])", places[folder], text)
        return re.sub(r"[^\s'\"`(]*[/\\](driftgate-|\.tmp|pip-\w+-|build-via-sdist-)[\w-]+", "<temporary>", text)

    def _do_chore(self, arguments: Sequence[str | Path], variables: Mapping[str, str] = {}) -> None:
        done = self.run([*_OUR_PYTHON, *arguments], self.root, variables)
        if done.status != 0:
            raise Blocked("other", self.shown(logs.last_line(done.output)), self.shown(done.log))

    def _finished(self, argv: Sequence[str | Path], cwd: Path, env: Mapping[str, str]) -> Finished:
        words = [str(word) for word in argv]
        done = self._run.command(words, self.source.spec, TOOL_SECONDS, cwd, env)
        if done.status is None:
            raise Blocked("slow", Path(words[0]).name, self.shown(done.log))
        return done


def _own_repository(folder: Path) -> Path | None:
    """A home folder that is kept in git is no project's repository, and far too much to copy."""
    repository = repository_of(folder)
    return None if repository == Path.home() and folder != repository else repository
