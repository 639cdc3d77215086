"""Kafka with a listener for mutual TLS, one for SASL over TLS, and access control."""

import trustme
from confluent_kafka.admin import AclBinding, AclBindingFilter
from cryptography.hazmat.primitives import serialization

from devkit.apache_kafka import Kafka, wait_until

PASSWORD = "correct-horse-battery"
PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule required"
SCRAM = "org.apache.kafka.common.security.scram.ScramLoginModule required;"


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
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
            f"{sasl}.plain.sasl.jaas.config": f'{PLAIN} user_tagger="{PASSWORD}";',
            f"{sasl}.scram-sha-256.sasl.jaas.config": SCRAM,
            f"{sasl}.scram-sha-512.sasl.jaas.config": SCRAM,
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

    def allow(self, kind, name, operation):
        """From now on `tagger` may do only this with the resource."""
        fields = (kind, name, "LITERAL", "User:tagger", "*", operation, "ALLOW")
        for created in self.admin.create_acls([AclBinding(*fields)]).values():
            created.result()
        wait_until(lambda: self.admin.describe_acls(AclBindingFilter(*fields)).result(), "the rule")
