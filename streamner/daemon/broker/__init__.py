"""All that talks to Kafka: a contract, and a sub-package for each client library that keeps it."""
