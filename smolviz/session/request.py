"""One prediction that something on screen is waiting for, or holds."""

from smolviz.model.engine import Context
from smolviz.model.progress import Progress
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.settings import Settings
from smolviz.session.events import Callback
from smolviz.session.predictor import Forecast, Predictor, distribution_of
from smolviz.session.worker import Channel, Worker


class Request:
    def __init__(self, worker: Worker, channel: Channel, on_news: Callback) -> None:
        self.forecast: Forecast | None = None
        self.progress: Progress | None = None
        self._worker = worker
        self._channel: Channel = channel
        self._on_news = on_news

    def ask(self, predictor: Predictor | None, context: Context) -> None:
        """Drop the old prediction at once, so that nothing can be drawn from a stale one."""
        self.forecast = predictor.known(context) if predictor else None
        self.progress = None
        if predictor and context and not self.forecast:
            self._worker.submit(self._channel, predictor.forecast(context), self._receive)
        else:
            self._worker.cancel(self._channel)

    def under(self, settings: Settings) -> Distribution | None:
        return distribution_of(self.forecast, settings) if self.forecast else None

    def _receive(self, item: Progress | Forecast) -> None:
        if isinstance(item, Forecast):
            self.forecast, self.progress = item, None
        else:
            self.progress = item
        self._on_news()
