import gc
import signal

import pytest
from structlog.testing import capture_logs

from streamner.daemon import health, service
from streamner.daemon.delivery import pace, session, sink, source, watch
from streamner.daemon.reloading import warm_annotator
from streamner.messages.settings import TaggingSettings
from tests.streamner.daemon.rig import Rig


@pytest.fixture(params=["at-least-once", "exactly-once"])
def delivery(request):
    return request.param


@pytest.fixture(scope="session")
def default_annotator():
    return warm_annotator(TaggingSettings())


@pytest.fixture
def rig(monkeypatch, default_annotator):
    """Gives back to pytest what a daemon takes over: the signals and the garbage collector."""

    def quickly(settings):
        return warm_annotator(settings) if settings.names else default_annotator

    monkeypatch.setattr(service, "warm_annotator", quickly)
    handlers = {n: signal.getsignal(n) for n in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)}
    thresholds = gc.get_threshold()
    with capture_logs() as logs:
        rig = Rig(logs)
        for module in health, service, pace, session, sink, source, watch:
            monkeypatch.setattr(module, "time", rig.clock)
        yield rig
    for number, handler in handlers.items():
        signal.signal(number, handler)
    gc.set_threshold(*thresholds)
    gc.unfreeze()
