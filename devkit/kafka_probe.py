"""Requests to one broker, each on a new connection, so that no client's cache colours them.

Each gives a false value if the broker cannot answer now.
"""

import contextlib
import socket
import time
from typing import NamedTuple

from kafka.protocol.admin import (
    AlterClientQuotasRequest,
    DescribeTransactionsRequest,
    ListTransactionsRequest,
)
from kafka.protocol.consumer import FetchRequest, ListOffsetsRequest, OffsetFetchRequest
from kafka.protocol.metadata import FindCoordinatorRequest, MetadataRequest
from kafka.protocol.parser import KafkaProtocol
from kafka.protocol.producer import ProduceRequest
from kafka.record import MemoryRecords, MemoryRecordsBuilder

GROUP, TRANSACTION = 0, 1  # the kinds of coordinator
LATEST = -1
READ_COMMITTED = 1
TRANSACTIONAL_ID_NOT_FOUND = 105
ENDING = ["PrepareCommit", "PrepareAbort"]


class Replicas(NamedTuple):
    leader: int
    assigned: set
    in_sync: set


class Metadata(NamedTuple):
    brokers: set
    partitions: dict  # from a topic and a number to its replicas


def metadata(broker, topics=None):
    """Of all topics, unless some are named."""
    named = topics and [MetadataRequest.MetadataRequestTopic(name=name) for name in topics]
    request = MetadataRequest(version=4, topics=named, allow_auto_topic_creation=False)
    if answer := _ask(broker, request):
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


def stable_offsets(broker, partitions):
    """How far a read-committed consumer can read in each of these that the broker now serves."""
    topic, wanted = ListOffsetsRequest.ListOffsetsTopic, {}
    for name, number in partitions:
        end = topic.ListOffsetsPartition(partition_index=number, timestamp=LATEST)
        wanted.setdefault(name, []).append(end)
    topics = [topic(name=name, partitions=ends) for name, ends in wanted.items()]
    request = ListOffsetsRequest(
        version=5, replica_id=-1, isolation_level=READ_COMMITTED, topics=topics
    )
    answer = _ask(broker, request)
    return {
        (topic.name, p.partition_index): p.offset
        for topic in (answer.topics if answer else ())
        for p in topic.partitions
        if not p.error_code
    }


def coordinates(broker, kind, key):
    """It has loaded the state of that group or transactional id, if there is any."""
    if kind == TRANSACTION:
        return transaction_state(broker, key)
    answer = _ask(broker, OffsetFetchRequest(version=5, group_id=key, topics=None))
    return answer and not answer.error_code


def transaction_state(broker, transactional_id):
    """Such as "Ongoing", or "Unused" for an id that nobody has taken."""
    request = DescribeTransactionsRequest(version=0, transactional_ids=[transactional_id])
    if answer := _ask(broker, request):
        [found] = answer.transaction_states
        is_unused = found.error_code == TRANSACTIONAL_ID_NOT_FOUND
        return "Unused" if is_unused else found.transaction_state
    return None


def ending_transactions(broker):
    """The id and start of each that this broker has agreed to end, and has yet to mark as ended."""
    listed = _ask(broker, ListTransactionsRequest(version=0, state_filters=ENDING))
    ids = [found.transactional_id for found in listed.transaction_states] if listed else []
    answer = ids and _ask(broker, DescribeTransactionsRequest(version=0, transactional_ids=ids))
    return {
        (found.transactional_id, found.transaction_start_time_ms)
        for found in (answer.transaction_states if answer else ())
        if found.transaction_state in ENDING
    }


def batch_of_one(key, value, producer_id, sequence):
    """A broker stores it only once, however often it is sent."""
    builder = MemoryRecordsBuilder(2, compression_type=0, batch_size=1 << 20)
    builder.set_producer_state(producer_id, 0, sequence, is_transactional=False)
    builder.append(int(time.time() * 1000), key, value)
    builder.close()
    return bytes(builder.buffer())


def append(broker, topic, partition, batch):
    """Whether every replica that is in sync now has the batch."""
    of_topic = ProduceRequest.TopicProduceData
    records = of_topic.PartitionProduceData(index=partition, records=batch)
    data = [of_topic(name=topic, partition_data=[records])]
    request = ProduceRequest(
        version=7, transactional_id=None, acks=-1, timeout_ms=1000, topic_data=data
    )
    answer = _ask(broker, request)
    return answer and not answer.responses[0].partition_responses[0].error_code


def batches(broker, topic):
    """Those at the start of partition 0, as they are stored."""
    start = FetchRequest.FetchTopic.FetchPartition(partition_max_bytes=1 << 20)
    topics = [FetchRequest.FetchTopic(topic=topic, partitions=[start])]
    answer = _ask(broker, FetchRequest(version=11, max_bytes=1 << 20, topics=topics))
    return list(MemoryRecords(answer.responses[0].partitions[0].records or b"")) if answer else []


def set_write_quota(broker, client_id, bytes_per_second):
    entry = AlterClientQuotasRequest.EntryData
    client = entry.EntityData(entity_type="client-id", entity_name=client_id)
    rate = entry.OpData(key="producer_byte_rate", value=bytes_per_second, remove=False)
    entries = [entry(entity=[client], ops=[rate])]
    answer = _ask(broker, AlterClientQuotasRequest(version=0, entries=entries))
    return answer and not answer.entries[0].error_code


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
