"""The token for OAUTHBEARER logins, which all connections share, whichever client makes them."""

import functools
import threading
import time
from concurrent.futures import Future
from typing import NamedTuple

import structlog

from streamner.daemon.background import in_background
from streamner.daemon.broker.token_server import TokenServer, TokenServerDownError, token_server_for
from streamner.daemon.settings import Secret, Settings
from streamner.errors import StreamnerError, UsageError

log = structlog.get_logger()

MOMENT = 1.0  # seconds: what a client's own thread can spare, and the least between two requests
UNSTATED_LIFETIME = 60.0
LONGEST_MARGIN = 30.0  # a token is given up early, so that it can't expire on its way to a broker


class Token(NamedTuple):
    value: Secret
    usable_until: float


class Tokens:
    """Renews a token that is asked for past half its life. It serves on if the renewal fails."""

    def __init__(self, server: TokenServer) -> None:
        self._server = server
        self._lock = threading.Lock()
        self._token: Token | None = None
        self._request: Future[Token] = Future()
        self._ask_at = 0.0

    def obtain(self) -> Token:
        """Before connecting. With no usable token, waits and raises as `TokenServer.ask` does."""
        return self._within(self._server.timeout)

    def current(self) -> Token:
        """The same for a client's own threads, which must not be held up."""
        return self._within(MOMENT)

    def _within(self, patience: float) -> Token:
        with self._lock:
            if time.time() >= self._ask_at:
                self._ask_at = time.time() + self._server.timeout
                self._request = in_background(self._renew)
            request = self._request
        try:
            return request.result(MOMENT if self._usable() else patience)
        except (TimeoutError, TokenServerDownError, StreamnerError) as error:
            if token := self._usable():
                return token
            if isinstance(error, TimeoutError):
                raise TokenServerDownError(f"{self._server} does not answer in time") from None
            raise

    def _usable(self) -> Token | None:
        return self._token if self._token and time.time() < self._token.usable_until else None

    def _renew(self) -> Token:
        asked_at = time.time()
        try:
            grant = self._server.ask()
        except (TokenServerDownError, UsageError) as error:
            self._ask_at = time.time() + MOMENT
            if self._token:
                log.warning("token not renewed", error=str(error))
                if isinstance(error, UsageError):
                    # The settings have worked. Under systemd, a restart brings a renewed secret.
                    raise StreamnerError(str(error)) from None
            raise
        lifetime = grant.expires_in or UNSTATED_LIFETIME
        margin = min(lifetime / 4, LONGEST_MARGIN)
        self._token = Token(Secret(grant.access_token), asked_at + lifetime - margin)
        self._ask_at = asked_at + lifetime / 2
        return self._token


_shared = functools.cache(Tokens)


def tokens_for(settings: Settings) -> Tokens | None:
    """None unless the login is by token. Contacts nobody."""
    server = token_server_for(settings)
    return _shared(server) if server else None
