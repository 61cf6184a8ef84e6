"""What is installed, and the other way to install it."""

import importlib.metadata
import shutil
import subprocess
from pathlib import Path

import shmbus
from support import ROOT


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_the_wheel_is_typed_and_stable_and_stands_alone():
    package = Path(shmbus.__file__).parent
    assert ROOT not in package.parents
    assert (package / "py.typed").exists() and (package / "_native.pyi").exists()
    wheel = importlib.metadata.distribution("shmbus")
    assert wheel.version == shmbus.__version__ and "cp311-abi3" in wheel.read_text("WHEEL")
    assert "libshmbus" not in run("ldd", "_native.abi3.so", cwd=package)
    exports = run("nm", "-D", "--defined-only", "-j", "_native.abi3.so", cwd=package)
    assert exports.split() == ["PyInit__native"]


def test_it_installs_from_a_git_url(bus, tmp_path):
    # A repository of its own, so that work which is not committed yet is tested too.
    repository = tmp_path / "repository"
    for folder in "include", "lib":
        shutil.copytree(ROOT / folder, repository / folder,
                        ignore=shutil.ignore_patterns("build", "node"))
    shutil.copy(ROOT / "CMakeLists.txt", repository)
    run("git", "init", "--quiet", cwd=repository)
    run("git", "add", ".", cwd=repository)
    run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c",
        "commit.gpgsign=false", "commit", "--quiet", "--message", "Copy", cwd=repository)
    run("bash", "-ec",
        'source tests/python/setup.sh; make_python_environment "$0"; pip_install "$0" "$1"',
        tmp_path / "environment", f"git+file://{repository}#subdirectory=lib/python", cwd=ROOT)
    shutil.rmtree(repository)

    listener = bus.listen("news")
    run(tmp_path / "environment/bin/python", "-c",
        "import shmbus; shmbus.Bus().post('news', shmbus.__file__)", cwd=tmp_path)
    assert listener.receive(0).data.startswith(str(tmp_path / "environment"))
