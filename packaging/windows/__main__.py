"""Test smolviz and build its Windows editions on Linux, under Wine, which is set up in .wine/."""

import argparse
import os
import platform
import shutil
import subprocess
import sys

from prepare import prepare
from wine import CHECKOUT, HOME, PROJECT, PYTHON, in_debian, in_wine


def test(options):
    in_wine(PYTHON, "-u", "-m", "pytest", *options, cwd=CHECKOUT)


def build(edition):
    only = ["--edition", edition] if edition else []
    in_wine(PYTHON, "packaging/build.py", "--archives-only", *only, cwd=CHECKOUT)
    for script in sorted(CHECKOUT.glob("build/*.nsi")):
        in_debian("makensis", "-V2", "-WX", "-NOCD", f"build/{script.name}", cwd=CHECKOUT)
    dist = CHECKOUT / "dist"
    installers = sorted(dist.glob("*.exe"))
    for path in installers:
        checksum = subprocess.check_output(["sha256sum", path.name], cwd=dist)
        (dist / f"{path.name}.sha256").write_bytes(checksum)
        print(path.name, f"{path.stat().st_size / 1e6:.0f} MB", flush=True)
    products = [f"dist\\{path.name}" for path in (*sorted(dist.glob("*.zip")), *installers)]
    in_wine(PYTHON, "-m", "tests.smoke", *products, cwd=CHECKOUT)
    (PROJECT / "dist").mkdir(exist_ok=True)
    for path in dist.iterdir():
        if path.is_file():
            shutil.move(path, PROJECT / "dist" / path.name)


def main():
    parser = argparse.ArgumentParser(
        prog="start.py windows", description=__doc__, epilog="Other arguments go to pytest."
    )
    parser.add_argument("--only", choices=["setup", "test", "build"], help="do just this")
    parser.add_argument("--edition", choices=["slim", "full"], help="build only this one")
    arguments, for_pytest = parser.parse_known_args()
    if for_pytest and arguments.only in ("setup", "build"):
        parser.error(f"unrecognized arguments: {' '.join(for_pytest)}")
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        sys.exit("This needs Linux on x86-64. On Windows itself, use the tasks test and build.")
    if os.geteuid():
        sys.exit("Wine is kept in a Debian of its own, which only root can enter. Use sudo.")
    import fcntl

    HOME.mkdir(exist_ok=True)
    with (HOME / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            sys.exit(f"Another run is using {HOME}.")
        prepare()
        if arguments.only in (None, "test"):
            test(for_pytest)
        if arguments.only in (None, "build"):
            build(arguments.edition)


try:
    main()
except subprocess.CalledProcessError as error:  # It has said why.
    sys.exit(error.returncode)
except KeyboardInterrupt:
    sys.exit(130)
