"""A random repository and a random edit. The judge is a fresh clone of the remote.

It must hold each file as the work left it, or else as it was, and then the verdict must name the file.
For more seeds, set REPOSITORY_SEEDS to their number.
"""

import os
import random
import shlex
from pathlib import Path

import pytest

from support.ticking import command, job_text, tick

# Seed 21 puts an ignored folder in the place of a file, and 39 and 60 send LFS objects to a remote on disk.
SEEDS = sorted({*range(int(os.environ.get("REPOSITORY_SEEDS", "3"))), 21, 39, 60})
FOLDERS = ("", "docs/", "src/", "src/deep/", "build/", "資料/")
STEMS = ("a", "b c", "日本語", 'q"uote', "-dash", "[x]*", "tab\tname")
ENDINGS = (".md", ".txt", ".png", ".log", ".id", ".rot", ".bat", "")
ATTRIBUTES = {
    "lfs": "*.png filter=lfs diff=lfs merge=lfs -text",
    "eol": "*.bat text eol=crlf",
    "ident": "*.id ident",
    "filter": "*.rot filter=rot13",
    "binary": "*.txt -diff",
}
SHAPES = (*ATTRIBUTES, "sparse", "shallow", "submodule", "nested", "ignore", "actions", "paths", "moved")
ROT13 = "tr a-zA-Z n-za-mN-ZA-M"
CONFIG = f'[filter "rot13"]\nclean = {ROT13}\nsmudge = {ROT13}\n[protocol "file"]\nallow = always\n'
COPY_OUT = 'git -C lib rev-parse HEAD > "$HOME/lib" 2>/dev/null || true; cp -a . "$HOME/after"'


def some_path(rng):
    return rng.choice(FOLDERS) + rng.choice(STEMS) + rng.choice(ENDINGS)


def some_content(rng, path):
    """As a checkout would give it, so that the same bytes must come back."""
    line = f"line {rng.random()}"
    if path.endswith(".bat"):
        return f"{line}\r\n".encode()
    return rng.choice([f"{line}\n", f"{line}\r\nno end", f"\0{line}", f"$Id$ {line}\n", "", f"{line}  \n\n"]).encode()


def set_up(project):
    with (project.home / ".gitconfig").open("a") as config:
        config.write(CONFIG)
    project.use_lfs()
    return project


def build(rng, project, shape):
    paths = sorted({some_path(rng) for _ in range(12)})
    rules = "".join(f"{rule}\n" for name, rule in ATTRIBUTES.items() if name in shape)
    set_up(project).commit(files={".gitattributes": rules} | {path: some_content(rng, path) for path in paths})
    if "ignore" in shape:
        project.commit(files={".gitignore": "*.log\nbuild/\n!docs/*.log\n"})
    if "submodule" in shape:
        source = project.directory / "library"
        project.git("init", "-q", source)
        project.git("-C", source, "commit", "--allow-empty", "-m", "First")
        project.git("submodule", "add", source, "lib")
        project.commit()
        project.git("-C", source, "commit", "--allow-empty", "-m", "Second")
    return paths


def some_edit(rng, home, paths, shape):
    def write(path):
        (source := home / f"content-{rng.random()}").write_bytes(some_content(rng, path))
        return f"mkdir -p ./{shlex.quote(path.rpartition('/')[0])}; cp {source} ./{shlex.quote(path)}"

    old, folder = rng.choice(paths), rng.choice(FOLDERS[1:])
    quoted = f"./{shlex.quote(old)}"
    edits = [
        write(some_path(rng)),
        write(some_path(rng)),
        write(old),
        f"rm {quoted}",
        f"mv {quoted} ./{shlex.quote(rng.choice(STEMS) + '-moved' + Path(old).suffix)}",
        f"test ! -L {quoted} && chmod +x {quoted}",
        f"rm {quoted} && ln -s /nowhere {quoted}",
        f"rm {quoted} && {{ {write(f'{old}/inner.md')}; }}",
        f"rm -rf {folder} && echo file > {folder[:-1]}",
        "git add --all; git commit -qm 'Its own commit'",
    ]
    if "submodule" in shape:
        bump = "git submodule -q update --init --remote"
        edits += [bump, f"{bump}; git -C lib commit -q --allow-empty -m Unpushed", write("lib/inner.md")]
    if "nested" in shape:
        nested = f"git init -q vendor; {write('vendor/a.md')}"
        edits += [nested, f"{nested}; git -C vendor add .; git -C vendor commit -qm Nested"]
    return rng.choice(edits)


def files_in(root):
    found = {}
    for path in root.rglob("*"):
        name = path.relative_to(root).as_posix()
        if path.is_symlink():
            found[name] = ("link", path.readlink())
        elif path.is_file() and ".git" not in name.split("/"):
            content = path.read_bytes()
            if content.startswith(b"$Id"):  # A checkout fills this in.
                content = content.split(b"$", 2)[2]
            found[name] = (os.access(path, os.X_OK), content)
    return found


def fresh_clone(project, depth=None):
    """The fixture clones before the filters are set up, so the files are checked out again."""
    clone = set_up(project.clone(depth))
    clone.git("rm", "-rqf", ".")
    clone.git("reset", "-q", "--hard")
    return clone


@pytest.mark.parametrize("seed", SEEDS)
def test_each_change_is_in_a_fresh_clone_or_named(project, seed):
    rng = random.Random(seed)
    shape = {name for name in SHAPES if rng.random() < 0.5}
    paths = build(rng, project, shape)
    publish = "publish: {as: push, paths: [docs, src, lib, '*.*']}" if "paths" in shape else "publish: {as: push}"
    project.job("nightly", job_text(publish, command('bash "$HOME/work"')))
    runner = fresh_clone(project, depth=1 if "shallow" in shape else None)
    if "sparse" in shape:
        runner.git("sparse-checkout", "set", "--skip-checks", ".github", "docs", "lib")
    if "actions" in shape:
        runner.on_actions()
    work = [some_edit(rng, runner.home, paths, shape) for _ in range(rng.randint(1, 6))]
    if "moved" in shape:
        project.commit("A colleague's", files={"colleague": "theirs"})
        work.append(f"git -C {project.path} push -q")
    (runner.home / "work").write_text("\n".join(['cp -a . "$HOME/before"', *work, COPY_OUT]))
    original = files_in(project.path)

    answer = tick(runner).json

    story = f"{sorted(shape)}\n" + "\n".join(work) + f"\n{answer}"
    clone = fresh_clone(project)
    clone.git("submodule", "-q", "update", "--init")
    before, after, remote = map(files_in, (runner.home / "before", runner.home / "after", clone.path))
    named = [path for each in answer["findings"] if each["check"] == "left-out" for path in each["evidence"]["paths"]]
    changed = {path for path in {*before, *after} if before.get(path) != after.get(path)}
    for path in {*original, *remote, *changed}:
        if path in changed and remote.get(path) != after.get(path):
            assert any(f"{path}/".startswith(f"{name.rstrip('/')}/") for name in named), f"{path}: {story}"
        if path not in changed or remote.get(path) != after.get(path):
            replaced = any(f"{path}/".startswith(f"{other}/") or other.startswith(f"{path}/") for other in changed)
            assert remote.get(path) == original.get(path) or (replaced and path not in remote), f"{path}: {story}"
    if "submodule" in shape and (runner.home / "after/lib/.git").exists():
        is_there = clone.git("rev-parse", "HEAD:lib") == (runner.home / "lib").read_text().strip()
        assert is_there or "lib" in named, story
    is_published = "Watchclock-Work" in clone.git("log", "-1", "--format=%B")
    assert (answer["outcome"], answer["cause"]) == (
        ("delivered", None) if is_published else ("failed", "missing-artifact")
    ), story
