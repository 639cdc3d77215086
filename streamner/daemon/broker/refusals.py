"""Telling a refused login or certificate from an outage, by what a client library says of it."""

import re

from streamner.errors import StreamnerError

# By OpenSSL's reason. Python 3.13 and later also refuse a certificate that is merely malformed.
CERTIFICATE_FAULTS = {
    "mismatch": "a certificate for another host ({reason}): check {address}",
    "expired|not yet valid": "a certificate that is out of date ({reason}): renew it or its "
    "authority's, or set this host's clock",
    "unable to|self.signed|signature failure": "an untrusted certificate ({reason}): set "
    "{ca_file} to its authority's certificate",
    "": "a faulty certificate ({reason}): issue it or its authority's anew, without that fault",
}
# As kafka-python words it, and then as librdkafka does.
REFUSALS = {
    "UnsupportedSaslMechanism|Unsupported SASL mechanism": "does not offer {mechanism}: check "
    "sasl_mechanism",
    "IllegalSaslState": "does not expect a login here: check security_protocol",
    "SaslAuthenticationFailed|SASL authentication error: (?!.*Local: )": "refused the login: "
    "{check_login}",
    "ALERT_.*(CERTIFICATE|UNKNOWN_CA)|alert .*(certificate|unknown ca)": "refused this client's "
    "certificate: check ssl_cert_file",
    "certificate verify failed": "has a certificate that is not trusted: check that ssl_ca_file "
    "holds its root authority, and that it names its advertised host",
}
CHECK_PASSWORD = "check sasl_username and the password"
CHECK_TOKEN = (
    "check sasl_oauth_scope and sasl_oauth_extensions, and that it trusts the token server"
)


def certificate_reason(complaints: str) -> str | None:
    """Why Python's `ssl` refused a certificate, if it did."""
    failed = re.search(r"certificate verify failed: (.*?) \(_ssl\.c", complaints)
    return failed[1] if failed else None


def certificate_fault(reason: str, address_setting: str, ca_setting: str = "ssl_ca_file") -> str:
    """The rest of a sentence that starts with a server's name."""
    fault = next(text for sign, text in CERTIFICATE_FAULTS.items() if re.search(sign, reason))
    return "has " + fault.format(
        reason=reason.rstrip("."), address=address_setting, ca_file=ca_setting
    )


def refusal_in(complaints: str, mechanism: str | None) -> StreamnerError | None:
    """None if trying again may help."""
    if reason := certificate_reason(complaints):
        return StreamnerError(f"The broker {certificate_fault(reason, 'bootstrap_servers')}.")
    check_login = CHECK_TOKEN if mechanism == "OAUTHBEARER" else CHECK_PASSWORD
    for sign, text in REFUSALS.items():
        if re.search(sign, complaints):
            advice = text.format(mechanism=mechanism, check_login=check_login)
            return StreamnerError(f"The broker {advice}.")
    return None
