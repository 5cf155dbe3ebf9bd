# Both editions come from this one analysis. build.py runs it, after staging the model and icon.

import re
import sys
from pathlib import Path
from types import SimpleNamespace

from PyInstaller.utils.hooks import collect_submodules

ROOT = Path(SPECPATH).parent
STAGED = ROOT / "build" / "staged"
sys.path[:0] = [SPECPATH, str(ROOT)]

from licences import collect_licences  # noqa: E402

from smolviz import __version__  # noqa: E402

UNUSED_MODULES = """
    PySide6.QtNetwork PySide6.QtDBus PySide6.QtQml PySide6.QtUiTools tkinter PIL IPython
    pyqtgraph.opengl pyqtgraph.examples pyqtgraph.jupyter pyqtgraph.flowchart pyqtgraph.console
    onnx.reference onnx.backend onnxruntime.transformers onnxruntime.quantization onnxruntime.tools
    hf_xet numpy.f2py numpy.testing setuptools pytest _pytest hypothesis mypy pygments rich
    sqlite3 curses readline lib2to3 pydoc_data torch
""".split()
UNUSED_FILES = re.compile(
    r"Qt/?translations|PySide6/translations|/plugins/(?!platforms/(lib)?q(xcb|windows|cocoa|offscreen)"
    r"|imageformats/(lib)?qsvg|iconengines|styles|platforminputcontexts/libcompose"
    r"|platforminputcontexts/libibus|platformthemes/libqxdg)"
    r"|libonnxruntime\.|/onnxruntime\.dll|opengl32sw|pyqtgraph/(colors/maps|icons/peegee)"
    r"|^(ucrtbase|api-ms-win-.*)\.dll"  # Windows 10 and later always use their own.
)
# PyInstaller leaves these to the system, but Qt will not load without them. We never draw with them.
LINUX_LIBRARIES = ["libGL.so.1", "libEGL.so.1", "libGLX.so.0", "libGLdispatch.so.0", "libxcb.so.1"]
MACOS_INFO = {
    "CFBundleDisplayName": "smolviz",
    "NSHighResolutionCapable": True,
    "CFBundleDocumentTypes": [
        {
            "CFBundleTypeName": "smolviz session",
            "CFBundleTypeRole": "Editor",
            "LSHandlerRank": "Owner",
            "LSItemContentTypes": ["smolviz.session"],
        }
    ],
    "UTExportedTypeDeclarations": [
        {
            "UTTypeIdentifier": "smolviz.session",
            "UTTypeDescription": "smolviz session",
            "UTTypeConformsTo": ["public.data", "public.content"],
            "UTTypeTagSpecification": {"public.filename-extension": ["smolviz"]},
        }
    ],
}

if sys.platform == "win32":
    import pefile

    # It collects garbage after each library that it reads, which makes Qt's take many minutes.
    pefile.gc = SimpleNamespace(collect=lambda: 0)

analysis = Analysis(
    [str(ROOT / "packaging" / "frozen_main.py")],
    pathex=[str(ROOT)],
    datas=[(str(ROOT / "resources"), "smolviz/resources")],
    hiddenimports=["PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets", *collect_submodules("smolviz")],
    excludes=UNUSED_MODULES,
)


def wanted(entries):
    return [entry for entry in entries if not UNUSED_FILES.search(entry[0].replace("\\", "/"))]


def needed_on_linux(binaries):
    """Only the libraries that something still in the build links to."""
    from PyInstaller.depend.bindepend import get_imports, resolve_library_path

    binaries += [(name, resolve_library_path(name), "BINARY") for name in LINUX_LIBRARIES]
    by_name = {Path(entry[0]).name: entry for entry in binaries}
    waiting = [
        Path(name).name
        for name, _, kind in binaries
        if kind == "EXTENSION" or "/plugins/" in name or name.startswith(("libpython", "onnxruntime"))
    ]
    needed = set()
    while waiting:
        if (name := waiting.pop()) in by_name and name not in needed:
            needed.add(name)
            waiting += [Path(library).name for library, _ in get_imports(by_name[name][1])]
    return [by_name[name] for name in sorted(needed)]


binaries, datas = wanted(analysis.binaries), wanted(analysis.datas)
if sys.platform == "linux":
    binaries = needed_on_linux(binaries)
    kept = {Path(name).name for name, _, _ in binaries}
    datas = [entry for entry in datas if entry[2] != "SYMLINK" or Path(entry[1]).name in kept]
    datas.append(("smolviz/resources/smolviz-session.xml", f"{SPECPATH}/smolviz-session.xml", "DATA"))
licences = collect_licences(analysis.pure + binaries, STAGED / "licences")
datas += [(f"smolviz/resources/licences/{path.name}", str(path), "DATA") for path in licences]

archive = PYZ(analysis.pure)
icon = next((str(path) for path in STAGED.glob("icon.*")), None)
programs = [EXE(archive, analysis.scripts, exclude_binaries=True, name="smolviz", console=False, icon=icon)]
if sys.platform == "win32":
    # build.py renames it smolviz.com, which a terminal prefers to the windowed smolviz.exe.
    programs.append(EXE(archive, analysis.scripts, exclude_binaries=True, name="console", console=True))

for edition in ("slim", "full"):
    model = Tree(str(STAGED / "models"), "smolviz/resources/models") if edition == "full" else []
    folder = COLLECT(*programs, binaries, datas, model, name=f"smolviz-{edition}")
    if sys.platform == "darwin":
        BUNDLE(
            folder,
            name=f"smolviz-{edition}.app",
            icon=icon,
            version=__version__,
            bundle_identifier="smolviz",
            info_plist=MACOS_INFO,
        )
