"""Builds each model's graph once, and again whenever it is stale or damaged."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from smolviz.errors import SmolvizError
from smolviz.files import atomic_write, stamp_of
from smolviz.model.architectures import architecture_of
from smolviz.model.assembly import Assembly
from smolviz.model.config import Shape
from smolviz.model.engines.graph_engine import GraphEngine
from smolviz.model.files.cache import (
    WEIGHTS_FILE,
    builds_of,
    graph_folder,
    label_folder,
    remove_build,
    writing_cache,
)
from smolviz.model.files.room import check_room, full_size
from smolviz.model.graph.files import GRAPH_FILES, GraphFiles, Manifest, Stamps
from smolviz.model.progress import Progress, Report

_RECIPE = 6  # Raise it with any change to the graphs that are written.
_PROBE = (1, 2, 3)


def open_graph(assembly: Assembly, report: Report) -> GraphEngine:
    shape = architecture_of(assembly.config, assembly.weights.name).read_shape(assembly.config)
    if engine := _open_if_sound(assembly, shape):
        return engine
    with writing_cache(assembly.name, report):
        # Another process may have built it while this one waited.
        engine = _open_if_sound(assembly, shape)
        return engine or _build(assembly, shape, report)


def _stamps(paths: Iterable[Path]) -> Stamps:
    return {path.name: stamp_of(path) for path in paths}


def _origin(assembly: Assembly) -> tuple[str, Stamps]:
    source = assembly.weights
    return f"{_RECIPE} {assembly.revision.id}", _stamps(
        [*source.weights, source.folder / "config.json"]
    )


def _open_if_sound(assembly: Assembly, shape: Shape) -> GraphEngine | None:
    home = graph_folder(assembly.name)
    try:
        manifest = msgspec.json.decode((home / "manifest.json").read_bytes(), type=Manifest)
        folder = home / manifest.build
        origin = manifest.recipe, manifest.sources
        if origin != _origin(assembly):
            return None
        engine = GraphEngine(GraphFiles(folder, shape, manifest))
        # One short pass uses every matrix, so it shows damage that left the dates alone.
        expected = np.fromfile(folder / "probe.bin", np.float32)
        return engine if np.abs(engine.blank().logits(_PROBE)[0] - expected).max() < 1e-3 else None
    except OSError, ValueError, msgspec.MsgspecError, SmolvizError:
        return None


def _clear(name: str) -> None:
    """Delete every build but those that Windows keeps for an open window, until next time."""
    for build in builds_of(name):
        with suppress(OSError):
            remove_build(build)
    if not builds_of(name):
        shutil.rmtree(graph_folder(name), ignore_errors=True)


def _build(assembly: Assembly, shape: Shape, report: Report) -> GraphEngine:
    # These import onnx and gguf, which an ordinary launch does without.
    from smolviz.model.graph.operations import Graph
    from smolviz.model.graph.writer import GraphWriter
    from smolviz.model.weights.rounding import rounding

    home, config = graph_folder(assembly.name), assembly.config
    folder = home / os.urandom(3).hex()  # A new one, since the last may still be open.
    _clear(assembly.name)
    size = full_size(config, sum(path.stat().st_size for path in assembly.weights.weights))
    check_room(size, size)
    recipe, sources = _origin(assembly)
    try:
        label_folder(home, assembly.name)
        folder.mkdir()
        with (folder / WEIGHTS_FILE).open("wb") as file:
            writer = GraphWriter(shape, file)
            checkpoint = assembly.checkpoint()
            graph = Graph(shape, checkpoint, writer, report, rounding(assembly.rounding))
            architecture_of(config).describe(graph, config)
            checkpoint.require_all_read(shape.layers)
            file.flush()
            os.fsync(file.fileno())
        assembly.revision.require_unchanged()
        writer.save(folder, len(graph.index.rotations))
        report(Progress("Loading the model"))
        stamps = _stamps(folder / name for name in GRAPH_FILES)
        manifest = Manifest(folder.name, recipe, sources, stamps, graph.index)
        engine = GraphEngine(GraphFiles(folder, shape, manifest))
        engine.blank().logits(_PROBE).tofile(folder / "probe.bin")
        # Without its manifest a folder counts for nothing, so a build is whole or absent.
        with atomic_write(home / "manifest.json") as file:
            file.write(msgspec.json.encode(manifest))
    except BaseException:
        _clear(assembly.name)
        raise
    return engine
