"""Kafka with a listener for mutual TLS, one for SASL over TLS, and access control."""

import trustme
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)
from cryptography.hazmat.primitives import serialization

from devkit.apache_kafka import Kafka, wait_until
from tests.broker.issuer import CLIENT_ID, CLIENT_SECRET, SCOPE

PASSWORD = "correct-horse-battery"
PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule required"
SCRAM = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
OAUTH = (
    "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required "
    f'unsecuredLoginStringClaim_sub="broker" unsecuredValidatorRequiredScope="{SCOPE}";'
)


def pkcs8(identity, password=None):
    key = serialization.load_pem_private_key(identity.private_key_pem.bytes(), None)
    encryption = serialization.NoEncryption()
    if password:
        encryption = serialization.BestAvailableEncryption(password.encode())
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    return key.private_bytes(pem, form, encryption)


class SecuredKafka(Kafka):
    """Everybody may do everything with a topic or group until `allow` restricts it."""

    def __init__(self, folder, more_properties=None):
        self.ca_file, self.cert_file, self.key_file, keystore = (
            folder / name for name in ("ca.pem", "client.pem", "client.key", "broker.pem")
        )
        authority = self.authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca_file)
        broker, client = authority.issue_cert("127.0.0.1"), authority.issue_cert("client.test")
        keystore.write_bytes(pkcs8(broker) + broker.cert_chain_pems[0].bytes())
        client.cert_chain_pems[0].write_to_path(self.cert_file)
        self.key_file.write_bytes(pkcs8(client, PASSWORD))
        sasl = "listener.name.sasl_ssl"
        properties = {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": keystore,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.ca_file,
            "listener.name.ssl.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
            f"{sasl}.plain.sasl.jaas.config": f'{PLAIN} user_tagger="{PASSWORD}";',
            f"{sasl}.scram-sha-256.sasl.jaas.config": SCRAM,
            f"{sasl}.scram-sha-512.sasl.jaas.config": SCRAM,
            f"{sasl}.oauthbearer.sasl.jaas.config": OAUTH,
            # This makes a session end with its token.
            f"{sasl}.oauthbearer.connections.max.reauth.ms": 3_600_000,
            "connection.failed.authentication.delay.ms": 0,
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "allow.everyone.if.no.acl.found": "true",
            "super.users": "User:ANONYMOUS",
        } | (more_properties or {})
        users = [f"--add-scram=SCRAM-SHA-{n}=[name=tagger,password={PASSWORD}]" for n in (256, 512)]
        super().__init__(folder, None, ("SSL", "SASL_SSL"), properties, users)
        self.password_file = folder / "password"
        self.password_file.write_text(PASSWORD + "\n")

    def login(self):
        """The settings with which a daemon becomes the user `tagger`."""
        return {
            "bootstrap_servers": f"127.0.0.1:{self.ports['SASL_SSL']}",
            "security_protocol": "SASL_SSL",
            "ssl_ca_file": self.ca_file,
            "sasl_username": "tagger",
            "sasl_password_file": self.password_file,
        }

    def token_login(self, issuer):
        """The same by a token."""
        secret_file = self.password_file.with_name("client-secret")
        secret_file.write_text(CLIENT_SECRET + "\n", encoding="utf-8")
        return {
            "bootstrap_servers": f"127.0.0.1:{self.ports['SASL_SSL']}",
            "security_protocol": "SASL_SSL",
            "ssl_ca_file": self.ca_file,
            "sasl_mechanism": "OAUTHBEARER",
            "sasl_oauth_token_url": issuer.url,
            "sasl_oauth_client_id": CLIENT_ID,
            "sasl_oauth_client_secret_file": secret_file,
            "sasl_oauth_scope": SCOPE,
        }

    def add_user(self, name, password):
        """For SCRAM-SHA-512. The broker learns of it a moment later."""
        kind = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096)
        user = UserScramCredentialUpsertion(name, kind, password.encode())
        self.admin.alter_user_scram_credentials([user])[name].result()

    def allow(self, kind, name, operation):
        """From now on `tagger` may do only this with the resource."""
        fields = (kind, name, "LITERAL", "User:tagger", "*", operation, "ALLOW")
        for created in self.admin.create_acls([AclBinding(*fields)]).values():
            created.result()
        wait_until(lambda: self.admin.describe_acls(AclBindingFilter(*fields)).result(), "the rule")
