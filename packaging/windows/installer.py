"""Describes a Windows edition to NSIS, which makes its installer."""

from pathlib import Path, PureWindowsPath

ROOT = Path(__file__).resolve().parents[2]


def write_script(folder, output, icon, edition, version):
    """Its paths start at the project's folder, so makensis can run on Linux as well."""
    # Reversed, each folder comes after what it holds.
    paths = sorted(folder.rglob("*"), reverse=True)
    removals = ROOT / "build" / f"{edition}-removals.nsh"
    lines = [
        f'{"RMDir" if path.is_dir() else "Delete"} "$INSTDIR\\{_spelled(path, folder)}"\n'
        for path in paths
    ]
    removals.write_text("".join(lines), "utf-8")
    values = {
        "FOLDER": _spelled(folder),
        "OUTPUT": _spelled(output),
        "ICON": _spelled(icon),
        "REMOVALS": _spelled(removals),
        "EDITION": edition,
        "VERSION": version,
        "KILOBYTES": sum(path.stat().st_size for path in paths if path.is_file()) // 1024,
        # Weights hardly compress, so LZMA would spend minutes on the full edition for little.
        "COMPRESSOR": "lzma" if edition == "slim" else "zlib",
    }
    lines = [f'!define {name} "{value}"\n' for name, value in values.items()]
    lines.append(f'!include "{_spelled(Path(__file__).resolve().with_suffix(".nsi"))}"\n')
    script = ROOT / "build" / f"{edition}.nsi"
    script.write_text("".join(lines), "utf-8-sig")
    return script


def _spelled(path, start=ROOT):
    return str(PureWindowsPath(path.relative_to(start))).replace("$", "$$")
