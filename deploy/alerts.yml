# docs/operations.md says what to do about each alert.

groups:
  - name: streamner
    rules:
      - alert: StreamnerDown
        expr: up{job="streamner"} == 0 or absent(up{job="streamner"})
        for: 2m
        labels: {severity: page}
        annotations:
          summary: An instance cannot be scraped.

      - alert: StreamnerNotReady
        expr: streamner_ready == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: An instance cannot reach Kafka or join its group.

      - alert: StreamnerReconnecting
        expr: increase(streamner_reconnects_total[10m]) > 5
        for: 5m
        labels: {severity: page}
        annotations:
          summary: An instance keeps failing to publish or commit.

      - alert: StreamnerDelayed
        expr: histogram_quantile(0.99, sum by (job, le) (rate(streamner_delay_seconds_bucket[5m]))) > 60
        for: 10m
        labels: {severity: page}
        annotations:
          summary: Posts take more than a minute from input to output.

      - alert: StreamnerLagGrowing
        expr: |
          sum by (job) (streamner_consumer_lag_records) > 100000
          and sum by (job) (deriv(streamner_consumer_lag_records[10m])) >= 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: The backlog is large and is not shrinking.

      - alert: StreamnerRecordsLost
        # Loss is usually found at a start, before any scrape has seen the counter at zero.
        expr: |
          increase(streamner_lost_records_total[1h]) > 0
          or (streamner_lost_records_total > 0 and time() - streamner_process_start_time_seconds < 3600)
        labels: {severity: page}
        annotations:
          summary: Retention deleted records before they were read.

      - alert: StreamnerDeadLetters
        expr: |
          sum by (job) (rate(streamner_records_total{outcome="dead_lettered"}[10m]))
          / sum by (job) (rate(streamner_records_total[10m])) > 0.01
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: More than 1% of records are dead-lettered.

      - alert: StreamnerRebalancing
        expr: increase(streamner_rebalances_total[15m]) > 10
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: The consumer group keeps rebalancing.

      - alert: StreamnerReloadFailed
        expr: streamner_model_reload_successful == 0
        labels: {severity: ticket}
        annotations:
          summary: A new model or list of names was refused, and the old one is serving.

      - alert: StreamnerUnknownWords
        expr: |
          sum by (job) (rate(streamner_unknown_words_total[1h]))
          / sum by (job) (rate(streamner_words_total[1h])) > 0.25
        for: 6h
        labels: {severity: ticket}
        annotations:
          summary: The model has never seen a quarter of the words that it reads.

      - alert: StreamnerNameSpike
        # An id that has been watched for under 75 minutes has no rate of its own yet.
        expr: |
          sum by (job, id) (rate(streamner_watched_entities_total[10m]))
          > 5 * sum by (job, id) (rate(streamner_watched_entities_total[1h] offset 15m))
          and sum by (job, id) (increase(streamner_watched_entities_total[10m])) >= 20
          and sum by (job, id) (streamner_watched_entities_total offset 75m)
        for: 2m
        labels: {severity: ticket}
        annotations:
          summary: A watched name is used over five times as often as in the hour before.
