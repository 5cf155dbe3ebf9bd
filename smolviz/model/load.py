"""From a name to a model that is ready to run."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from smolviz.errors import BaseNotDownloaded, NotDownloaded, SmolvizError
from smolviz.model.assembly import Assembly
from smolviz.model.build import open_graph
from smolviz.model.engines.engine import Engine
from smolviz.model.engines.export_engine import ExportEngine
from smolviz.model.files.adapter import ADAPTER_WEIGHTS, base_name, read_adapter
from smolviz.model.files.names import TOKENIZER, canonical, parse_hub_name, parse_name, title_of
from smolviz.model.files.room import check_room
from smolviz.model.files.source import Source, find, has_tokenizer
from smolviz.model.model import Model
from smolviz.model.progress import Progress, Report


def load(
    name: str, report: Report, *, may_download: bool = True, download_base: bool = False
) -> Model:
    """An adapter names its own base, so downloading that needs its own consent."""
    name = canonical(name)
    try:
        assembly = _gather(name, report, may_download, download_base)
        report(Progress("Loading the model"))
        return _open(assembly, report)
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
        raise SmolvizError(f"The settings of {name} are not usable: {error!r}.") from error
    except OSError as error:
        raise SmolvizError(f"Cannot read {error.filename}: {error.strerror}.") from error


def _get(name: str, report: Report, may_download: bool, needs_tokenizer: bool) -> Source:
    source = find(name, needs_tokenizer=needs_tokenizer)
    if may_download and (source is None or source.unchecked):
        from smolviz.model.download import download

        try:
            download(name, report, needs_tokenizer=needs_tokenizer)
        except SmolvizError:
            if source is None:  # Otherwise it runs, and says which files it could not check.
                raise
        source = find(name, needs_tokenizer=needs_tokenizer)
    if source is None:
        raise NotDownloaded(f"{name} is not on this computer.")
    return source


def _get_tokenizer(name: str, report: Report, may_download: bool) -> Source:
    """Of a hub model that is not here, only the tokenizer's files are fetched."""
    path = Path(name)
    folder = path.parent if path.name == TOKENIZER else path
    if path.is_absolute() and has_tokenizer(folder):
        file = next(each for each in (folder / TOKENIZER, folder / "vocab.json") if each.is_file())
        return Source(f"{name} tokenizer", "", folder, (file,), ())
    if source := find(name):
        return source
    repository, _, revision = parse_hub_name(name)
    return _get(
        f"{repository}/{TOKENIZER}{f'@{revision}' * bool(revision)}", report, may_download, True
    )


def _gather(name: str, report: Report, may_download: bool, download_base: bool) -> Assembly:
    model, tokenizer, _ = parse_name(name)
    weights = own = _get(model, report, may_download, not tokenizer)
    if own.has_adapter:
        settings = read_adapter(own.folder)
        if not (own.folder / ADAPTER_WEIGHTS).is_file():
            raise SmolvizError(
                f"{own.folder} has an adapter_config.json, but lacks {ADAPTER_WEIGHTS}."
            )
        if own.is_only_an_adapter:
            base = base_name(own.folder, settings, is_own=not own.revision)
            try:
                weights = _get(base, report, download_base, not (tokenizer or own.tokenizer_folder))
            except NotDownloaded:
                raise BaseNotDownloaded(
                    f"{title_of(model)} is an adapter for {base}, which is not on this computer."
                ) from None
        if weights.is_export or (weights is not own and weights.has_adapter):
            raise SmolvizError(
                f"An adapter needs a base with plain weights, and {weights.name} has none."
            )
    words = own if own.is_gguf or own.tokenizer_folder else weights
    if tokenizer:
        words = _get_tokenizer(tokenizer, report, may_download)
    return Assembly(name, weights, own if own.has_adapter else None, words, report)


def _open(assembly: Assembly, report: Report) -> Model:
    source, revision, config = assembly.weights, assembly.revision, assembly.config
    with ThreadPoolExecutor(1) as pool:
        tokenizer = pool.submit(assembly.tokenizer_maker())
        engine: Engine
        if source.is_export:
            if assembly.rounding:
                raise SmolvizError("A ready-made ONNX export's weights cannot be rounded.")
            path = source.weights[0]
            parts = [part for part in path.parent.iterdir() if part.name.startswith(path.name)]
            check_room(0, sum(part.stat().st_size for part in parts))
            listed = set(map(str, [*source.files, *assembly.words.files]))
            data = {file: stamp for file, stamp in revision.stamps.items() if file not in listed}
            engine = ExportEngine(path, config, data)
        else:
            engine = open_graph(assembly, report)
        model = Model(assembly, tokenizer.result(), engine)
    revision.require_unchanged()
    return model
