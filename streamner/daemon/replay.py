"""Sending dead letters through again."""

from collections import Counter

from streamner.daemon.broker.contract import Broker
from streamner.daemon.dead_letters import Diagnosis, original
from streamner.daemon.records import Outgoing
from streamner.daemon.settings import Settings

REPLAYED = "replayed"


def replay_dead_letters(broker: Broker, settings: Settings, *, again: bool = False) -> Counter[str]:
    """Return letters to their input topics. A group of its own remembers how far this got.

    It stops at the end as it is now, since a replayed letter may be refused again at once.
    """
    outcomes: Counter[str] = Counter()
    group = f"{settings.group_id}.replay"
    with broker.catch_up(settings.dead_letter_topic, group, from_start=again) as (backlog, sink):
        for letters, offsets in backlog:
            by_topic: dict[str, list[Outgoing]] = {topic: [] for topic in settings.input_topic}
            for letter in letters:
                diagnosis = Diagnosis.of(letter)
                if diagnosis is None or diagnosis.topic not in by_topic:
                    outcomes["skipped, as not from an input topic"] += 1
                elif diagnosis.cut is not None:
                    outcomes["skipped, as cut short"] += 1
                else:
                    by_topic[diagnosis.topic].append(original(letter))
                    outcomes[REPLAYED] += 1
            with sink.transaction():
                for topic, records in by_topic.items():
                    sink.publish(topic, records)
                sink.commit(offsets)
    return outcomes
