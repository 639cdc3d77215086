"""Logs go to standard error, ours and the client library's alike, at a bounded rate."""

import logging
import sys
from dataclasses import dataclass

import structlog
from structlog.typing import EventDict, Processor

from streamner.daemon.settings import Settings

LINES_A_MINUTE = 10


@dataclass
class _Window:
    opened: float
    lines: int = 0


class RateLimit(logging.Filter):
    """Lets a few lines of each kind through a minute. The next one says how many were dropped."""

    def __init__(self) -> None:
        super().__init__()
        self._windows: dict[object, _Window] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        event = record.msg
        kind = event["event"] if isinstance(event, dict) else (record.pathname, record.lineno)
        window = self._windows.setdefault(kind, _Window(record.created))
        if abs(record.created - window.opened) >= 60:
            if window.lines > LINES_A_MINUTE:
                record.suppressed = window.lines - LINES_A_MINUTE
            window.opened, window.lines = record.created, 0
        window.lines += 1
        return window.lines <= LINES_A_MINUTE


def _without_traceback(_logger: object, _method: str, entry: EventDict) -> EventDict:
    """Client libraries attach one to everyday failures."""
    if exc_info := entry.pop("exc_info", None):
        entry["error"] = repr(exc_info[1])
    return entry


def configure_logging(settings: Settings) -> None:
    terminal = sys.stderr.isatty()
    renderer: Processor = structlog.processors.JSONRenderer()
    if settings.log_format == "text" or (settings.log_format == "auto" and terminal):
        renderer = structlog.dev.ConsoleRenderer(colors=terminal)
    steps: list[Processor] = [
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.stdlib.ExtraAdder(["suppressed"]),
        structlog.processors.TimeStamper(fmt="iso"),
        _without_traceback,
        structlog.stdlib.ProcessorFormatter.remove_processors_meta,
        renderer,
    ]
    handler = logging.StreamHandler()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processors=steps))
    handler.addFilter(RateLimit())
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("streamner").setLevel(settings.log_level.upper())
    handler.setLevel(settings.log_level.upper())
    structlog.configure(
        processors=[structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
