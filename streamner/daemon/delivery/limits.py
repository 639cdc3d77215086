"""How much each topic takes at once: what it states, or less if it has refused that."""

from streamner.daemon.broker.contract import Sizes, TooLargeError, Topics
from streamner.daemon.records import Limits
from streamner.daemon.settings import Settings

REQUEST_OVERHEAD = 1000  # around a request's records


class SizeLimits:
    def __init__(self, settings: Settings, request_limit: int | None) -> None:
        self._settings = settings
        most = request_limit - REQUEST_OVERHEAD if request_limit else 2**31
        self._learnt = dict.fromkeys(settings.written_topics, most)
        self._stated = dict(self._learnt)
        self._batch = most

    def look_up(self, topics: Topics) -> None:
        self._stated = {topic: topics.size_limit(topic) for topic in self._stated}

    def learn(self, error: TooLargeError) -> None:
        """An output is refused only if it surely can't fit. A dead letter is merely cut."""
        if not error.alone:
            self._batch = error.size // 2
        elif error.topic == self._settings.output_topic:
            self._learnt[error.topic] = error.size - 1
        else:
            self._learnt[error.topic] = error.size // 2

    @property
    def records(self) -> Limits:
        return Limits(*map(min, self._stated.values(), self._learnt.values()))

    @property
    def largest(self) -> Sizes:
        return Sizes(record=max(self.records), batch=min(self._batch, *self.records))
