"""Gets the programs that the tests need and PyPI does not have: act, actionlint and a few of Debian's."""

import hashlib
import io
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import urllib.request
import zipfile

import zstandard

CHANNEL = "https://conda.anaconda.org/conda-forge"
VERSIONS = {"act": "0.2.87", "actionlint": "1.7.12"}
# The build and the sha256 of each package for x86-64 Linux.
BUILDS = {
    "act": ("ha8f183a_0", "32940eb809e17dd348468437ac96943f27384018e619afd0945db3a9b1dfe0a6"),
    "actionlint": ("h8bc977c_0", "1fff5ee0d83045ef90104ca83f52b4c44feb4ab2036fc7903fe9733f50721209"),
}
CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")
DEBIAN_PACKAGES = {"bubblewrap": ["bwrap"], "chromium": CHROMIUM_NAMES, "git-lfs": ["git-lfs"], "socat": ["socat"]}


def ensure_workflow_tools(prefix):
    """Puts whichever of act and actionlint is not on PATH into `prefix`/bin."""
    if all(map(shutil.which, VERSIONS)):
        return
    print(f"Installing act and actionlint from conda-forge in {prefix}", flush=True)
    shutil.rmtree(prefix, ignore_errors=True)
    if shutil.which("micromamba"):
        packages = [f"{name}={version}" for name, version in VERSIONS.items()]
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels"]
        if subprocess.run([*create, "--channel", "conda-forge", *packages]).returncode:
            sys.exit("micromamba could not install act and actionlint. Put them on PATH and run this again.")
    elif (sys.platform, platform.machine()) == ("linux", "x86_64"):
        for name in VERSIONS:
            _unpack(_download(name), name, prefix)
    else:
        sys.exit("Put act and actionlint, or micromamba, on PATH and run this again.")


def _download(name):
    build, sha256 = BUILDS[name]
    url = f"{CHANNEL}/linux-64/{name}-{VERSIONS[name]}-{build}.conda"
    try:
        with urllib.request.urlopen(url, timeout=120) as response:
            package = response.read()
    except OSError as error:
        sys.exit(f"Cannot download {url} ({error}). Check the network, or put {name} on PATH.")
    if hashlib.sha256(package).hexdigest() != sha256:
        sys.exit(f"{url} does not match its pinned hash. Put {name} on PATH from a source that you trust.")
    return package


def _unpack(package, name, prefix):
    """A conda package is a zip file, with the program in a zstd-compressed tar file inside."""
    with zipfile.ZipFile(io.BytesIO(package)) as outer:
        [payload] = [member for member in outer.namelist() if member.startswith("pkg-")]
        with zstandard.open(outer.open(payload)) as stream, tarfile.open(fileobj=io.BytesIO(stream.read())) as inner:
            content = inner.extractfile(f"bin/{name}").read()
    program = prefix / "bin" / name
    program.parent.mkdir(parents=True, exist_ok=True)
    program.write_bytes(content)
    program.chmod(0o755)


def find_chromium():
    return next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)


def _missing_packages():
    return [package for package, programs in DEBIAN_PACKAGES.items() if not any(map(shutil.which, programs))]


def ensure_system_packages():
    """The packages that are still missing, after installing Debian's if that takes no password."""
    if (missing := _missing_packages()) and os.geteuid() == 0 and shutil.which("apt-get"):
        print(f"Installing {', '.join(missing)} with apt-get", flush=True)
        env = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        for arguments in (["update"], ["install", "--yes", "--no-install-recommends", *missing]):
            subprocess.run(["apt-get", "-qq", *arguments], env=env, stdout=subprocess.DEVNULL)
    if missing := _missing_packages():
        print(f"The tests need more programs. On Debian: sudo apt-get install {' '.join(missing)}", file=sys.stderr)
    return missing
