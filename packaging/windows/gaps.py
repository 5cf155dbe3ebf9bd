"""Stands in for the parts of Windows that Wine 10 lacks. None of this is shipped."""

import re
import shutil

from wine import DRIVE, in_debian

_SYSTEM = DRIVE / "windows" / "system32"
_COLOUR_PROFILES = (
    "WcsCreateIccProfile",
    "OpenColorProfileW",
    "GetColorProfileFromHandle",
    "CloseColorProfile",
)


def fill_gaps(python):
    """`python` is the folder of conda's Python, with ICU."""
    # NumPy calls crealf, which aborts in Wine's own C runtime.
    shutil.copyfile(python / "ucrtbase.dll", _SYSTEM / "ucrtbase.dll")
    _add_icu(python / "Library" / "bin")
    # Qt asks for the screen's colour profile, which aborts too. Each call now says there is none.
    labels = "".join(f".globl {name}\n{name}:\n" for name in _COLOUR_PROFILES)
    _link("mscms", _COLOUR_PROFILES, f"{labels}xor %eax, %eax\nret\n")


def _add_icu(libraries):
    """Qt uses Windows' ICU, whose names lack the version that conda's have."""
    (common,) = libraries.glob("icuuc[0-9]*.dll")
    version = common.stem.removeprefix("icuuc")
    names = set(re.findall(rf"(?<=\0)(u\w+)_{version}\0", common.read_text("latin-1"), re.ASCII))
    for path in (common, libraries / f"icudt{version}.dll"):
        shutil.copyfile(path, _SYSTEM / path.name)
    for path in libraries.glob("icu*"):  # PyInstaller would ship them in place of Windows' own.
        path.unlink()
    _link("icuuc", [f"{name} = {common.stem}.{name}_{version}" for name in sorted(names)])


def _link(name, exports, assembly=""):
    (_SYSTEM / f"{name}.def").write_text("\n".join(["EXPORTS", *exports, ""]))
    (_SYSTEM / f"{name}.s").write_text(assembly)
    in_debian("x86_64-w64-mingw32-as", f"{name}.s", "-o", f"{name}.o", cwd=_SYSTEM)
    linker = "x86_64-w64-mingw32-ld", "--shared", "--entry=0"
    in_debian(*linker, f"{name}.o", f"{name}.def", "-o", f"{name}.dll", cwd=_SYSTEM)
