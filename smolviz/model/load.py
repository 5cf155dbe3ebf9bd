"""From a name to a model that is ready to run."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from smolviz.errors import NotDownloaded, SmolvizError
from smolviz.model.build import open_graph
from smolviz.model.config import Config, read_config
from smolviz.model.engines.engine import Engine
from smolviz.model.engines.export_engine import ExportEngine
from smolviz.model.files.revision import read_revision
from smolviz.model.files.room import check_room
from smolviz.model.files.source import Source, canonical, find, refuse_adapter
from smolviz.model.model import Model
from smolviz.model.progress import Progress, Report
from smolviz.model.text.tokenizer import Tokenizer


def load(name: str, report: Report, *, may_download: bool = True) -> Model:
    name = canonical(name)
    source = find(name)
    if may_download and (source is None or source.unchecked):
        from smolviz.model.download import download

        try:
            download(name, report)
        except SmolvizError:
            if source is None:  # Otherwise it runs, and says which files it could not check.
                raise
        source = find(name)
    if source is None:
        raise NotDownloaded(f"{name} is not on this computer.")
    report(Progress("Loading the model"))
    try:
        return _open(source, report)
    except (TypeError, ValueError, KeyError, AttributeError, ArithmeticError) as error:
        raise SmolvizError(f"The settings of {name} are not usable: {error!r}.") from error
    except OSError as error:
        raise SmolvizError(f"Cannot read {error.filename}: {error.strerror}.") from error


def _open(source: Source, report: Report) -> Model:
    refuse_adapter(source.folder)
    revision = read_revision(source, report)
    config = read_config(source.folder / "config.json") or _genai_config(source.folder)
    with ThreadPoolExecutor(1) as pool:
        tokenizer = pool.submit(Tokenizer, source.folder / "tokenizer.json", config)
        engine: Engine
        if source.is_export:
            path = source.weights[0]
            parts = [part for part in path.parent.iterdir() if part.name.startswith(path.name)]
            check_room(0, sum(part.stat().st_size for part in parts))
            listed = set(map(str, source.files))
            data = {file: stamp for file, stamp in revision.stamps.items() if file not in listed}
            engine = ExportEngine(path, config, data)
        else:
            engine = open_graph(source, revision, config, report)
        model = Model(source, revision, config, tokenizer.result(), engine)
    revision.require_unchanged()
    return model


def _genai_config(folder: Path) -> Config:
    model: Config = read_config(folder / "genai_config.json").get("model", {})
    renamed = {
        "max_position_embeddings": model.get("context_length"),
        "model_type": model.get("type"),
    }
    return {**model, **model.get("decoder", {}), **renamed}
