"""The contract on kafka-python. Nothing outside this package knows that library."""
