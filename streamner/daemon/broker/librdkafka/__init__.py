"""The contract on librdkafka, by way of confluent-kafka. Only this package knows them."""
