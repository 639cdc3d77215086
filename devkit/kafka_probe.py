"""Questions for one broker, each on a new connection, so that no client's cache colours them.

Each gives a false value if the broker cannot answer now.
"""

import contextlib
import socket
from typing import NamedTuple

from kafka.protocol.admin import DescribeTransactionsRequest
from kafka.protocol.consumer import ListOffsetsRequest, OffsetFetchRequest
from kafka.protocol.metadata import FindCoordinatorRequest, MetadataRequest
from kafka.protocol.parser import KafkaProtocol

GROUP, TRANSACTION = 0, 1  # the kinds of coordinator
LATEST = -1
TRANSACTIONAL_ID_NOT_FOUND = 105


class Replicas(NamedTuple):
    leader: int
    assigned: set
    in_sync: set


class Metadata(NamedTuple):
    brokers: set
    partitions: dict  # from a topic and a number to its replicas


def metadata(broker):
    if answer := _ask(broker, MetadataRequest(version=4, topics=None)):
        partitions = {
            (topic.name, p.partition_index): Replicas(
                p.leader_id, set(p.replica_nodes), set(p.isr_nodes)
            )
            for topic in answer.topics
            for p in topic.partitions
        }
        return Metadata({known.node_id for known in answer.brokers}, partitions)
    return None


def coordinator_id(broker, kind, key):
    """The first such question also makes the internal topic of that kind."""
    answer = _ask(broker, FindCoordinatorRequest(version=2, key=key, key_type=kind))
    return answer and not answer.error_code and answer.node_id


def leads(broker, partitions):
    """It serves the end offset of each, which a new leader does only once it has caught up."""
    answer = _ask(broker, ListOffsetsRequest(version=5, replica_id=-1, topics=_offsets(partitions)))
    return answer and not any(p.error_code for topic in answer.topics for p in topic.partitions)


def _offsets(partitions):
    topic, numbers = ListOffsetsRequest.ListOffsetsTopic, {}
    for name, number in partitions:
        wanted = topic.ListOffsetsPartition(partition_index=number, timestamp=LATEST)
        numbers.setdefault(name, []).append(wanted)
    return [topic(name=name, partitions=wanted) for name, wanted in numbers.items()]


def coordinates(broker, kind, key):
    """It has loaded the state of that group or transactional id, if there is any."""
    if kind == GROUP:
        answer = _ask(broker, OffsetFetchRequest(version=5, group_id=key, topics=None))
        return answer and not answer.error_code
    answer = _ask(broker, DescribeTransactionsRequest(version=0, transactional_ids=[key]))
    return answer and answer.transaction_states[0].error_code in (0, TRANSACTIONAL_ID_NOT_FOUND)


def _ask(broker, request):
    protocol = KafkaProtocol()
    protocol.send_request(request)
    address = "127.0.0.1", broker.ports["PLAINTEXT"]
    with contextlib.suppress(OSError), socket.create_connection(address, timeout=2) as connection:
        connection.sendall(protocol.send_bytes())
        while received := connection.recv(1 << 16):
            for _, answer in protocol.receive_bytes(received):
                return answer
    return None
