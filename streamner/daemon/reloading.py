"""Loading a new model and new names on a thread of their own, while the old ones serve."""

from collections.abc import Callable
from concurrent.futures import Future

import structlog

from streamner.daemon.background import in_background
from streamner.daemon.metrics import Metrics
from streamner.daemon.systemd import Systemd
from streamner.messages.annotator import Annotator
from streamner.messages.settings import TaggingSettings

log = structlog.get_logger()


def warm_annotator(settings: TaggingSettings) -> Annotator:
    """One that has compiled its code and shown that it works."""
    annotator = Annotator(settings)
    annotator.tagger.tag("Warming up in New York")
    return annotator


class Reloader:
    def __init__(
        self, reread: Callable[[], TaggingSettings], metrics: Metrics, systemd: Systemd
    ) -> None:
        self.wanted = False  # if set during a reload, another follows it
        self._reread = reread
        self._metrics = metrics
        self._systemd = systemd
        self._loading: Future[Annotator] | None = None

    def latest(self, serving: Annotator) -> Annotator:
        """The one to use for the next batch. It never waits."""
        if self._loading and self._loading.done():
            serving = self._finish(self._loading, serving)
            self._loading = None
        if self.wanted and not self._loading:
            self.wanted = False
            self._systemd.reloading()
            self._loading = in_background(lambda: warm_annotator(self._reread()))
        return serving

    def _finish(self, loading: Future[Annotator], serving: Annotator) -> Annotator:
        if error := loading.exception():  # whatever is wrong, the old one serves
            self._metrics.reload_failed()
            log.error("reload failed", error=str(error))
        else:
            serving = loading.result()
            self._metrics.reloaded(serving.tagger)
            log.info("reloaded", model=serving.tagger.model.id)
        self._systemd.ready(serving.tagger.model.id)
        return serving
