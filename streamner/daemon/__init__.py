"""The service: consume, tag, publish, commit; with metrics, health and systemd."""
