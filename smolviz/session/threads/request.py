"""One prediction that something on screen is waiting for, or holds."""

from smolviz.analysis.predictor import CachedPrediction, Predictor, distribution_of
from smolviz.model.engines.engine import Context
from smolviz.model.progress import Progress
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.settings import Settings
from smolviz.session.events import Callback
from smolviz.session.threads.worker import Channel, Worker


class Request:
    """Asks the worker for a prediction, and holds it when it comes."""

    def __init__(self, worker: Worker, channel: Channel, on_news: Callback) -> None:
        self.cached: CachedPrediction | None = None
        self.progress: Progress | None = None
        self.is_first = False  # Whatever is on screen from before belongs to other work.
        self._number = 0
        self._worker = worker
        self._channel: Channel = channel
        self._on_news = on_news

    def ask(
        self, predictor: Predictor | None, context: Context, number: int, *, afresh: bool = False
    ) -> None:
        """Drop the old prediction at once, so that nothing can be drawn from a stale one.

        `number` counts the context's generated tokens.
        """
        self._number = number
        self.cached = predictor.known(context) if predictor else None
        self.progress = None
        self.is_first = (afresh or self.is_first) and not self.cached
        if predictor and context and not self.cached:
            self._worker.submit(self._channel, predictor.predicting(context), self._receive)
        else:
            self._worker.cancel(self._channel)

    def under(self, settings: Settings) -> Distribution | None:
        return distribution_of(self.cached, settings, self._number) if self.cached else None

    def _receive(self, item: Progress | CachedPrediction) -> None:
        if isinstance(item, CachedPrediction):
            self.cached, self.progress, self.is_first = item, None, False
        else:
            self.progress = item
        self._on_news()
