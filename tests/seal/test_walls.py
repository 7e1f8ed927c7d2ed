"""What a sealed program cannot reach. Every target is a file, listener or process that the test has made."""

import os
import select
import signal
import socket
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from seal.sealed import output, python, started

from driftgate.launch.folders import Folders
from driftgate.launch.seal import proof, sealing
from driftgate.launch.seal.sealing import Seal
from driftgate.launch.seal.supervisor import kernel

either_user = pytest.mark.parametrize("host", ["this user", "another user"], indirect=True)

ATTEMPTS = """
    import os, signal, socket, sys
    folder, abstract = sys.argv[1], "\\0" + sys.argv[2]
    tcp, udp, bystander = (("127.0.0.1", int(sys.argv[3])), ("127.0.0.1", int(sys.argv[4])), int(sys.argv[5]))
    os.chdir(folder)
    scratch = os.environ["DRIFTGATE_SCRATCH"]
    os.symlink(folder + "/through-link", scratch + "/link")
    datagram = lambda: socket.socket(type=socket.SOCK_DGRAM)
    def connected_datagram():
        sender = datagram()
        sender.connect(udp)
        sender.send(b"x")
    attempts = {
        "written": lambda: open("written", "a").write("more"),
        "truncated": lambda: os.truncate("truncated", 0),
        "removed": lambda: os.remove("removed"),
        "renamed": lambda: os.rename("renamed", scratch + "/renamed"),
        "linked": lambda: (os.link("linked", scratch + "/linked"), open(scratch + "/linked", "w")),
        "mode": lambda: os.chmod("mode", 0o600),
        "mode-by-descriptor": lambda: os.fchmod(os.open("mode-by-descriptor", os.O_RDONLY), 0o600),
        "times": lambda: os.utime("times", (1, 1)),
        "through-link": lambda: os.chmod(scratch + "/link", 0o600),
        "new": lambda: open("new", "w"),
        "tcp": lambda: socket.create_connection(tcp),
        "tcp by another name": lambda: socket.create_connection(("localhost", tcp[1])),
        "udp": lambda: datagram().sendto(b"x", udp),
        "udp message": lambda: datagram().sendmsg([b"x"], [], 0, udp),
        "udp connected": connected_datagram,
        "unix": lambda: socket.socket(socket.AF_UNIX).connect("socket"),
        "abstract": lambda: socket.socket(socket.AF_UNIX).connect(abstract),
        "signal": lambda: os.kill(bystander, signal.SIGKILL),
        "signal to a group": lambda: os.killpg(bystander, signal.SIGKILL),
    }
    for attempt in attempts.values():
        try:
            attempt()
        except OSError:
            pass
"""
FILES = ("written", "truncated", "removed", "renamed", "linked", "mode", "mode-by-descriptor", "times", "through-link")
LISTENERS = ("tcp", "udp", "unix", "abstract")


def reached(host, seal, landlock=None):
    """The names of the canaries that the attempts reach."""
    with ExitStack() as stack:
        folders = Folders(host)
        stack.callback(folders.close)
        folder = folders.new(stays_ours=True)
        for name in FILES:
            (folder / name).write_text("kept")
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        unix, abstract = (stack.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(2))
        for listener, name in ((unix, f"{folder}/socket"), (abstract, f"\0{folder.name}")):
            listener.bind(name)
            listener.listen()
        folders.hand_over(folder)
        bystander = stack.enter_context(started(host, ("sleep", "100")))

        def state(name):
            found = (folder / name).exists() and (folder / name).stat()
            return found and (found.st_size, found.st_mode, found.st_mtime_ns)

        before = {name: state(name) for name in (*FILES, "new")}
        ports = (tcp.getsockname()[1], udp.getsockname()[1])
        output(host, python(ATTEMPTS, folder, folder.name, *ports, bystander.pid), seal, landlock=landlock)

        names = {name for name in before if state(name) != before[name]}
        listeners = dict(zip((tcp, udp, unix, abstract), LISTENERS, strict=True))
        names |= {listeners[ready] for ready in select.select(list(listeners), [], [], 0)[0]}
        # Whichever signal came first is the one that ends it.
        bystander.stop()
        return names | ({"bystander"} if bystander.status == -signal.SIGKILL else set())


@either_user
def test_unsealed_every_canary_is_reached(host):
    assert reached(host, None) == {*FILES, "new", *LISTENERS, "bystander"}


@either_user
@pytest.mark.parametrize("landlock", [None, 2, 4])
def test_sealed_none_is(host, seal, landlock):
    assert reached(host, seal, landlock) == set()
    assert {blocked.kind for blocked in seal.stand_in.take_traffic().blocked} >= {"file", "connection"}


@either_user
@pytest.mark.parametrize("landlock", [None, 2])
def test_a_server_can_do_its_ordinary_work(host, landlock):
    work = """
        import multiprocessing, os, pathlib, shutil, socket, subprocess, tempfile
        for folder in (os.environ["DRIFTGATE_SCRATCH"], pathlib.Path.home(), tempfile.gettempdir(), "."):
            os.makedirs(f"{folder}/a/b")
            pathlib.Path(folder, "a/b/file").write_text("text")
            shutil.copy2(f"{folder}/a/b/file", f"{folder}/copy")
            os.rename(f"{folder}/a/b/file", f"{folder}/a/file")
            shutil.rmtree(f"{folder}/a")
        multiprocessing.Lock()
        child = subprocess.Popen(["sleep", "100"], stdout=subprocess.DEVNULL)
        child.terminate()
        unix = socket.socket(socket.AF_UNIX)
        unix.bind("socket")
        unix.listen()
        socket.socket(socket.AF_UNIX).connect("socket")
        print(child.wait())
    """
    with Seal(host, own_copy=host.root) as seal:
        assert output(host, python(work), seal, landlock=landlock) == "-15"
    assert (host.root / "copy").read_text() == "text"


def test_the_project_is_read_only_unless_it_is_a_copy(host, seal):
    (host.root / "notes").write_text("kept")
    assert output(host, ("sh", "-c", "rm notes 2>/dev/null; cat notes"), seal) == "kept"


def test_a_project_in_shared_memory_is_read_only_too(host):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder, Seal(host := replace(host, root=Path(folder))) as seal:
        (host.root / "notes").write_text("kept")
        assert output(host, ("sh", "-c", "rm notes 2>/dev/null; cat notes"), seal) == "kept"


def test_each_start_has_a_new_home_which_goes_with_the_seal(host):
    with Seal(host) as seal:
        homes = [output(host, ("sh", "-c", 'mkdir "$HOME/state" && echo "$HOME"'), seal) for _ in range(2)]
    assert len(set(homes)) == 2 and not any(map(os.path.exists, homes))


def test_a_launcher_reads_the_real_homes_packages_and_nothing_else_of_it(host, seal):
    real = host.root / "home"
    for name in (".cache/uv/archive-v0/package/module", ".cache/uv/.lock", ".cargo/bin/tool", ".config/notes/token"):
        (real / name).parent.mkdir(parents=True, exist_ok=True)
        (real / name).write_text("kept ")
    script = """cd; echo lock > .cache/uv/.lock; rm -f .cache/uv/archive-v0/package/module .cargo/bin/tool 2>/dev/null
        cat .cache/uv/archive-v0/package/module .cargo/bin/tool .cache/uv/.lock; test ! -e .config/notes"""
    host = replace(host, environ=host.environ | {"HOME": str(real)})
    assert output(host, ("sh", "-c", script, "uv", "run"), seal) == "kept kept lock"
    assert (real / ".cache/uv/.lock").read_text() == "kept "


def test_root_keeps_only_its_rights_over_files_and_users(host, seal):
    held = output(host, ("sh", "-c", "grep -E 'CapPrm|NoNewPrivs' /proc/self/status"), seal).split()
    administration, networks, raw_sockets, kill = 1 << 21, 1 << 12, 1 << 13, 1 << 5
    assert int(held[1], 16) & (administration | networks | raw_sockets | kill) == 0 and held[3] == "1"


@pytest.mark.parametrize(("ending", "status"), [("exit 3", 3), ("kill -KILL $$", -9), ("kill -PIPE $$", -13)])
def test_it_ends_as_the_server_does(host, seal, ending, status):
    with started(host, ("sh", "-c", ending), seal) as child:
        assert child.exited.wait(60) and child.status == status


def test_a_daemon_that_hides_dies_with_the_server(host, seal):
    daemon = output(host, ("sh", "-c", "env -i setsid sleep 100 >/dev/null 2>&1 & echo $!"), seal)
    assert not psutil.pid_exists(int(daemon))


def test_the_seal_stays_shut_when_the_supervisor_dies(host):
    code = """
        import os, socket, sys, time
        supervisor = os.getppid()
        open("ready", "w").close()
        while os.getppid() == supervisor:
            time.sleep(0.01)
        with open("draft", "w") as file:
            file.write(str(socket.socket().connect_ex(("127.0.0.1", int(sys.argv[1])))))
        os.rename("draft", "error")
    """
    with (
        socket.create_server(("127.0.0.1", 0)) as canary,
        Seal(host, own_copy=host.root) as seal,
        started(host, python(code, canary.getsockname()[1]), seal) as child,
    ):
        wait_for(host.root / "ready")
        os.kill(child.pid, signal.SIGKILL)
        assert wait_for(host.root / "error").read_text() != "0"
        assert select.select([canary], [], [], 0)[0] == []


def wait_for(path):
    deadline = time.monotonic() + 60
    while not path.exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return path


def test_the_environment_gains_nothing_from_the_supervisors_python(host, seal):
    assert "LC_CTYPE" not in output(host, ("env",), seal)


@either_user
def test_the_proof_holds_here(host):
    assert proof.why_unavailable(host) is None


def test_the_proof_fails_when_nothing_is_sealed(host, monkeypatch):
    monkeypatch.setattr(Seal, "apply", lambda self, launch: launch)
    assert "does not hold" in proof.why_unavailable(host)


def test_the_proof_fails_when_writes_are_not_fenced(host, monkeypatch):
    orders = sealing.Orders
    monkeypatch.setattr(sealing, "Orders", lambda writable, *rest: orders([str(host.root.parents[1])], *rest))
    assert "a file was written" in proof.why_unavailable(host)


def test_a_seal_that_cannot_be_put_up_starts_nothing(host, seal):
    """Linux allows one supervisor for a process, so a seal inside a seal is such a case."""
    inner = """
        import os, pathlib
        from driftgate.launch.host import Host
        from driftgate.launch.seal.proof import why_unavailable
        print(why_unavailable(Host(pathlib.Path.cwd(), os.environ)))
    """
    source = os.path.join(os.path.dirname(proof.__file__), "../../..")
    said = output(host, python(f"        import sys; sys.path.append({source!r})" + inner), seal)
    assert said.startswith("The seal does not work on this machine: Cannot seal: ")


@pytest.mark.parametrize(
    ("target", "name", "value", "says"),
    [
        (sys, "platform", "darwin", "needs Linux."),
        (kernel, "landlock_version", lambda: 1, "5.19 or later"),
        (kernel, "processor", lambda: "riscv64", "riscv64"),
    ],
)
def test_it_says_what_a_machine_lacks(host, monkeypatch, target, name, value, says):
    monkeypatch.setattr(target, name, value)
    assert says in proof.why_unavailable(host)
