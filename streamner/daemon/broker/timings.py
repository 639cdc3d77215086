"""How soon either client notices a fault, in milliseconds."""

# A dead member's partitions wait for this long, and for one heartbeat of the others. Any less, and
# the group would also rebalance whenever Kafka replaces a coordinator, which takes up to 10 s.
SESSION_TIMEOUT = 12_000
HEARTBEAT_INTERVAL = 1_000
# Its open transaction has expired by then. Any less, and a broker that is ending one during a
# failover times out on its own log, and may not try again for 30 s.
TRANSACTION_TIMEOUT = SESSION_TIMEOUT - HEARTBEAT_INTERVAL
# A frozen broker closes no connection. Only the others can say that it has been replaced.
METADATA_AGE = 1_000
LONGEST_RECONNECT_BACKOFF = 1_000
RETRY_BACKOFF = 20  # each transaction may have to wait once, for the last to be complete
MAX_POLL_INTERVAL = 120_000
