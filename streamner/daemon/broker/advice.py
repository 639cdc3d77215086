"""The answers of Kafka's that a retry cannot cure, by their codes in its protocol."""

from streamner.daemon.broker.contract import ForbiddenError
from streamner.errors import StreamnerError

PERMISSIONS = {
    29: "grant READ on the input and WRITE on the outputs",
    30: "grant READ on the consumer group",
    31: "grant IDEMPOTENT_WRITE on the cluster",
    53: "grant WRITE on the transactional id",
}
ADVICE = PERMISSIONS | {
    2: "move the group's offset past the damaged record",
    23: "choose a group_id that no other program uses",
    26: "set the client's session_timeout_ms within its limits",
    32: "check this host's clock, and keep_timestamps",
    35: "use Kafka 2.5 or later",
    50: "lower the client's transaction_timeout_ms",
    81: "run fewer instances",
    82: "give each instance its own group_instance_id",
    87: "check that no output topic is compacted, or send keys",
}


def incurable(code: int, answer: str) -> StreamnerError:
    kind = ForbiddenError if code in PERMISSIONS else StreamnerError
    return kind(f"Kafka answered {answer}: {ADVICE[code]}.")
