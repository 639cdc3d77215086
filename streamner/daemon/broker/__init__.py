"""All that talks to Kafka, through the public API of kafka-python."""
