"""start.py, and the limits that a machine sets."""

import os
import platform
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from smolviz import machine

ROOT = Path(__file__).parents[1]
START = runpy.run_path(str(ROOT / "packaging" / "start.py"))
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It is about Linux.")


@pytest.mark.parametrize(
    ("system", "processor", "version", "said"),
    [
        ("darwin", "x86_64", "15.1", "Intel Mac"),
        ("darwin", "arm64", "13.7.1", "too old"),
        ("darwin", "arm64", "14.0", ""),
        ("linux", "aarch64", "2.36", "glibc 2.36"),
        ("linux", "x86_64", "2.36", ""),
        ("linux", "x86_64", "2.4", "glibc 2.4"),
        ("linux", "riscv64", "2.41", "riscv64"),
        ("win32", "AMD64", "", ""),
    ],
)
def test_a_system_with_no_wheels_is_told_at_once(monkeypatch, system, processor, version, said):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        patch.setattr(platform, "machine", lambda: processor)
        patch.setattr(platform, "mac_ver", lambda: (version,))
        patch.setattr(platform, "libc_ver", lambda: ("glibc", version))
        problem = START["system_problem"]()
    assert said in problem and bool(said) == bool(problem)


def test_with_no_fitting_python_it_says_which_to_install(tmp_path):
    (tmp_path / "packaging").mkdir()
    script = shutil.copy(ROOT / "packaging" / "start.py", tmp_path / "packaging")
    (tmp_path / ".python-version").write_text("3.99")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    assert done.returncode and "Install 3.99" in done.stderr and not (tmp_path / ".venv").exists()


def test_a_containers_limits_count(tmp_path, monkeypatch):
    (inner := tmp_path / "outer" / "inner").mkdir(parents=True)
    (own := tmp_path / "own").write_text("0::/outer/inner\n")
    (inner / "cpu.max").write_text("max 100000\n")
    (inner.parent / "cpu.max").write_text("50000 100000\n")
    (inner / "memory.max").write_text("1000000\n")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    monkeypatch.setattr(machine, "_OWN_GROUP", own)
    assert (machine.usable_cores(), machine.usable_memory()) == (1, 1_000_000)


@on_linux
def test_no_thread_leaves_the_cores_that_it_was_given():
    core = min(os.sched_getaffinity(0))
    program = (
        f"import os; os.sched_setaffinity(0, [{core}]); import smolviz\n"
        "model = smolviz.load('toy'); model.sample('Alice', steps=2, seed=1)\n"
        "print({*(c for t in os.listdir('/proc/self/task') for c in os.sched_getaffinity(int(t)))})"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True)
        == f"{{{core}}}\n"
    )
