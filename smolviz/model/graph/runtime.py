"""ONNX Runtime, set up the one way that smolviz uses it."""

import os
import sys
from pathlib import Path
from typing import Any

import onnxruntime

from smolviz.errors import SmolvizError
from smolviz.machine import usable_cores

if sys.platform == "win32":
    onnxruntime.disable_telemetry_events()
onnxruntime.set_default_logger_severity(4)  # Its failures reach us as exceptions.

Session = Any


def open_session(path: Path, *, optimise: bool = False) -> Session:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # Every pass has a new length, so no plan is ever reused.
    if (cores := usable_cores()) < (os.cpu_count() or 1):
        options.intra_op_num_threads = cores  # Left to itself, it pins a thread to every core.
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # Threads spin within a pass, for speed, and sleep between passes.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # Its errors have no common base.
        raise SmolvizError(f"ONNX Runtime cannot open {path}: {error}") from error


def share(array: Any) -> Any:
    """Let ONNX Runtime read and write an array in place."""
    return onnxruntime.OrtValue.ortvalue_from_numpy(array)
