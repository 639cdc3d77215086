"""Asking for one token with OAuth's client credentials grant (RFC 6749, section 4.4).

No message quotes the server, whose words may hold the secret or a token.
"""

import base64
import http.client
import re
import ssl
import urllib.request
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated
from urllib.error import URLError
from urllib.parse import quote, urlencode

import msgspec

from streamner.daemon.broker.contract import BrokerError
from streamner.daemon.broker.refusals import certificate_fault
from streamner.daemon.broker.secrets import read_secret, trusting
from streamner.daemon.settings import Secret, Settings, is_address
from streamner.errors import UsageError

URL = re.compile(r"https?://(?P<address>[^/?]+)([/?][!-~]*)?")
LOOPBACK_URL = re.compile(r"http://(localhost|127(\.\d+){3}|\[::1\])([:/?]|$)")
EXTENSION = re.compile(r"(?!auth=)[A-Za-z]+=[ -~]+")  # RFC 7628, section 3.1
SECRET = "sasl_oauth_client_secret"
LARGEST_ANSWER = 1 << 20
CHECK_LOGIN = "check sasl_oauth_client_id and its secret"
ADVICE = {
    "invalid_client": CHECK_LOGIN,
    "invalid_grant": CHECK_LOGIN,
    "invalid_request": "check sasl_oauth_token_url, and set sasl_oauth_scope if it needs one",
    "invalid_scope": "check sasl_oauth_scope",
    "unauthorized_client": f"{CHECK_LOGIN}, and allow it the client credentials grant",
    "unsupported_grant_type": "allow this client the client credentials grant",
}


class TokenServerDownError(BrokerError):
    pass


class Grant(msgspec.Struct):
    # Any other character would break the frame in which SASL carries it.
    access_token: Annotated[str, msgspec.Meta(pattern=r"\A[!-~]+\Z")]
    expires_in: Annotated[float, msgspec.Meta(gt=0, lt=1e10)] | None = None


class Refusal(msgspec.Struct):
    error: str


@dataclass(frozen=True)
class TokenServer:
    url: str
    client_id: str
    secret: Secret | None
    secret_file: Path | None
    scope: str | None
    ca_file: Path | None
    timeout: float

    def __str__(self) -> str:
        return URL.sub(r"The token server at \g<address>", self.url)

    def ask(self) -> Grant:
        """Raises `TokenServerDownError` if waiting may help, and otherwise `UsageError`."""
        status, body = self._post()
        if status >= 500 or status in (408, 429):
            raise TokenServerDownError(f"{self} is unavailable (HTTP {status})")
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(body, type=Grant, strict=False)
        with suppress(ValueError, RecursionError):
            if (code := msgspec.json.decode(body, type=Refusal).error) in ADVICE:
                raise UsageError(f"{self} refused the login ({code}): {ADVICE[code]}.")
        if status in (401, 403):
            raise UsageError(f"{self} refused the login (HTTP {status}): {CHECK_LOGIN}.")
        raise UsageError(f"{self} gave no token (HTTP {status}): check sasl_oauth_token_url.")

    def _post(self) -> tuple[int, bytes]:
        form = {"grant_type": "client_credentials"} | ({"scope": self.scope} if self.scope else {})
        secret = read_secret(SECRET, self.secret, self.secret_file)
        login = ":".join(quote(part, safe="") for part in (self.client_id, secret))
        headers = {
            "Accept": "application/json",
            "Authorization": "Basic " + base64.b64encode(login.encode()).decode(),
            "User-Agent": "streamner",
        }
        try:
            request = urllib.request.Request(self.url, urlencode(form).encode(), headers)
            with self._opener().open(request, timeout=self.timeout) as answer:
                body = answer.read(LARGEST_ANSWER)
                if answer.length and len(body) < LARGEST_ANSWER:
                    raise http.client.IncompleteRead(b"")
                return answer.status, body
        except (OSError, http.client.HTTPException) as error:
            cause = error.reason if isinstance(error, URLError) else error
            if isinstance(cause, ssl.SSLCertVerificationError):
                fault = certificate_fault(cause.verify_message, "sasl_oauth_token_url")
                raise UsageError(f"{self} {fault}.") from None
            why = getattr(cause, "strerror", None) or type(cause).__name__
            raise TokenServerDownError(f"{self} does not answer ({why})") from None
        except ValueError:
            raise UsageError(
                f"{self} cannot be addressed: check sasl_oauth_token_url and https_proxy."
            ) from None

    def _opener(self) -> urllib.request.OpenerDirector:
        """One that follows no redirect and shows no proxy plain text, so the secret stays here."""
        context = trusting(self.ca_file)
        context.load_default_certs()  # private brokers often have a public identity provider
        opener = urllib.request.OpenerDirector()
        opener.add_handler(urllib.request.HTTPHandler())
        opener.add_handler(urllib.request.HTTPSHandler(context=context))
        if self.url.startswith("https"):
            opener.add_handler(urllib.request.ProxyHandler())
        return opener


def token_server_for(settings: Settings) -> TokenServer | None:
    """None unless the login is by token. Contacts nobody, but checks the settings."""
    url, client_id = settings.sasl_oauth_token_url, settings.sasl_oauth_client_id
    if not settings.logs_in_by_token:
        if url or client_id:
            raise UsageError(
                "The sasl_oauth settings would go unused: set security_protocol to SASL_SSL and "
                "sasl_mechanism to OAUTHBEARER."
            )
        return None
    secret = settings.sasl_oauth_client_secret, settings.sasl_oauth_client_secret_file
    if not (url and client_id and read_secret(SECRET, *secret)):
        raise UsageError(
            "OAUTHBEARER needs a login: set sasl_oauth_token_url, sasl_oauth_client_id and "
            f"{SECRET}_file."
        )
    _check_url(url, must_encrypt=settings.security_protocol == "SASL_SSL")
    for name, value in settings.sasl_oauth_extensions.items():
        if "=" in name or not EXTENSION.fullmatch(f"{name}={value}"):
            raise UsageError(
                f"{name!r} in sasl_oauth_extensions is not valid: use letters for a name, other "
                "than auth, and printable ASCII for a value."
            )
    scope, ca_file = settings.sasl_oauth_scope, settings.ssl_ca_file
    return TokenServer(url, client_id, *secret, scope, ca_file, settings.broker_timeout)


def _check_url(url: str, *, must_encrypt: bool) -> None:
    parts = URL.fullmatch(url)
    if not (parts and is_address(parts["address"])):
        raise UsageError("sasl_oauth_token_url is not valid: write it as https://host/path.")
    if must_encrypt and not (url.startswith("https") or LOOPBACK_URL.match(url)):
        raise UsageError("sasl_oauth_token_url would send the secret unencrypted: use https.")
