"""Node projects, packed and installed by the real npm from a loopback registry."""

from pathlib import Path

import pytest
from package import projects
from package.projects import NODE_SERVER, NODE_SHAPES, contents, node_config, node_module, package_json, under


def test_sound_package_is_built_in_a_copy(node_project, check):
    build = "echo noise && node -e \"require('shapes'); fs.writeFileSync('built.js', '')\""
    files = {
        "package.json": package_json(bin={"serve": "start.js"}, scripts={"prepack": build}),
        "start.js": "#!/usr/bin/env node\nrequire('./built.js'); require('./server.js')",
    }
    node_project.commit(files | node_config("npx -y @acme/notes@latest --stdio"), "main")
    before = contents(node_project.path)
    done = check()
    assert (done.code, done.rules) == (0, [])
    assert contents(node_project.path) == before


def test_nothing_that_packing_writes_reaches_the_checkout(repo, on_main, check, tmp_path):
    """Not a sibling folder, an installed package, or what a link leads to."""
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked/file").write_text("mine")
    edits = "../ui/app.js node_modules/shapes/index.js node_modules/own/app.js node_modules/linked/file $UI/app.js"
    prepack = f"test -s ../ui/draft.txt && for file in ../ui/draft.txt {edits}; do echo // > $file; done"
    project = projects.node_files() | {"package.json": package_json(scripts={"prepack": prepack})}
    project |= {"node_modules/own": repo.path / "ui", "node_modules/linked": tmp_path / "linked"}
    settings = projects.node_config(cwd="server", env={"UI": str(repo.path / "ui")})
    on_main(projects.under("server", project) | {"server/.driftgate.yml": None, "ui/app.js": "built"} | settings)
    repo.write({"ui/draft.txt": "not committed"})

    before = contents(repo.path)
    assert check().code == 0
    assert (contents(repo.path), (tmp_path / "linked/file").read_text()) == (before, "mine")


def test_file_left_out(node_project, check):
    done = check({"package.json": package_json(files=["README.md"])})
    assert done.code == 1
    assert [change["description"] for change in done.changes] == [
        "The package does not start: Error: Cannot find module './tool.js'"
    ]


def test_development_dependency_is_not_found_through_node_path(node_project, check, monkeypatch):
    monkeypatch.setenv("NODE_PATH", str(node_project.path / "node_modules"))
    (change,) = check({"package.json": package_json(dependencies={}, devDependencies={"shapes": "1"})}).changes
    assert change["rule"] == "package-broken" and "Cannot find module 'shapes'" in change["description"]


def test_import_that_only_the_flat_layout_satisfies_is_a_warning(node_project, registry, check):
    registry.publish_module("kit", "1.0.0", "", dependencies={"shapes": "1"})
    done = check({"package.json": package_json(dependencies={"kit": "1"})})
    assert (done.code, done.rules) == (0, [])
    assert "The package imports shapes, which it does not declare" in done.out


@pytest.mark.parametrize("code", ["require('./made.js')", ""], ids=["needed", "needless"])
def test_install_script_of_a_dependency_is_tried_both_ways(node_project, registry, check, code):
    script = {"postinstall": "node -e \"fs.writeFileSync('made.js', '')\""}
    registry.publish_module("shapes", "1.0.1", f"{code};{NODE_SHAPES}", scripts=script)
    done = check({"README.md": "The base gets that release too."})
    assert (done.code, done.rules) == (0, [])
    assert ("only where install scripts are run" in done.out) == bool(code)


def test_change_that_first_needs_an_install_script_is_a_break(node_project, registry, check):
    script = {"postinstall": "node -e \"fs.writeFileSync('made.js', '')\""}
    registry.publish_module("shapes", "2.0.0", f"require('./made.js');{NODE_SHAPES}", scripts=script)
    done = check({"package.json": package_json(dependencies={"shapes": "2"})})
    assert (done.code, done.rules) == (1, ["package-broken"])
    assert "now needs install scripts" in done.out and "Cannot find module './made.js'" in done.out


def test_bad_release_of_an_indirect_dependency(node_project, registry, cli):
    shapes = ("shapes", "1.0.1", f"require('deep'); {NODE_SHAPES}")
    registry.publish_module(*shapes, dependencies={"deep": "^1.0.0"})
    registry.publish_module("deep", "1.0.0", "")
    registry.publish_module("deep", "1.1.0", "throw new Error('renamed')")
    node_project.write(node_module(*shapes, dependencies={"deep": "^1.0.0"}) | node_module("deep", "1.0.0", ""))
    node_project.write({"package.json": package_json(overrides={"deep": "1.0.0"})})
    done = cli("check", "--no-base", "--json")
    assert (done.code, done.rules) == (1, ["dependency-broke-package"])
    assert done.changes[0]["description"] == (
        "The package works with deep 1.0.0. Users now get deep 1.1.0, and then it does not start: Error: renamed"
    )


def test_removed_flag(node_project, check):
    done = check({"server.js": NODE_SERVER.replace("stdio", "pipe")} | node_config("notes --pipe"))
    assert (done.code, done.rules) == (1, ["launch-changed"])
    assert "Unknown option '--stdio'" in done.changes[0]["description"]


def test_sibling_of_the_workspace_is_packed_too(repo, on_main, check):
    member = {
        "package.json": package_json(dependencies={"shapes": "1", "core": "1"}),
        "server.js": NODE_SERVER,
        "tool.js": "module.exports = require('core')",
    }
    core = {"package.json": '{"name": "core", "version": "1.0.0"}', "index.js": "exports.name = 'read'"}
    root = {
        "package.json": '{"private": true, "workspaces": ["packages/*"]}',
        "node_modules/core": Path("../packages/core"),
    }
    members = under("packages/notes", member) | under("packages/core", core)
    on_main(projects.node_files() | root | members | node_config(cwd="packages/notes"))
    done = check()
    assert (done.code, done.rules) == (0, [])


def test_manager_that_the_machine_lacks_is_fetched_as_the_set_up_fetches_it(node_project, registry, tools, check):
    """The Action's image has npm and npx, and no other manager."""
    (tools / "npx").symlink_to((tools / "npm").readlink().with_name("npx"))
    pnpm = "#!/usr/bin/env node\nif (process.argv[2] === 'pack') throw Error('pnpm was asked to pack')"
    registry.publish_module("pnpm", "10.0.0", pnpm, bin={"pnpm": "index.js"})
    (change,) = check({"pnpm-lock.yaml": ""}).changes
    assert "pnpm was asked to pack" in change["description"]


def test_missing_packer_is_could_not_check(node_project, check):
    done = check({"pnpm-lock.yaml": ""})
    assert (done.code, done.rules) == (2, [])
    assert "pnpm was not found" in done.out


def test_registry_that_went_down_is_not_answered_for_by_the_cache(node_project, registry, check):
    assert check().code == 0
    registry.go_down()
    done = check()
    assert (done.code, done.rules) == (2, [])
    assert "REGISTRY_UNREACHABLE" in done.out
