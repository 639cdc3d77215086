# Run with: promtool test rules alerts.test.yml

rule_files:
  - alerts.yml

tests:
  - name: A short restart is no alert
    interval: 1m
    input_series:
      - series: up{job="streamner", instance="a"}
        values: 1 0 1 1 0x10
    alert_rule_test:
      - {alertname: StreamnerDown, eval_time: 2m, exp_alerts: []}
      - alertname: StreamnerDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {job: streamner, instance: a, severity: page}
            exp_annotations:
              summary: An instance cannot be scraped.

  - name: A broker's restart is no alert
    interval: 1m
    input_series:
      - series: streamner_ready{job="streamner", instance="a"}
        values: 1 0 1 1 0x10
    alert_rule_test:
      - {alertname: StreamnerNotReady, eval_time: 2m, exp_alerts: []}
      - alertname: StreamnerNotReady
        eval_time: 8m
        exp_alerts:
          - exp_labels: {job: streamner, instance: a, severity: page}
            exp_annotations:
              summary: An instance cannot reach Kafka or join its group.

  - name: One reconnection is no alert
    interval: 1m
    input_series:
      - series: streamner_reconnects_total{job="streamner", instance="a"}
        values: 0 1x20 2+2x20
    alert_rule_test:
      - {alertname: StreamnerReconnecting, eval_time: 20m, exp_alerts: []}
      - alertname: StreamnerReconnecting
        eval_time: 35m
        exp_alerts:
          - exp_labels: {job: streamner, instance: a, severity: page}
            exp_annotations:
              summary: An instance keeps failing to publish or commit.

  - name: Delay rises past a minute
    interval: 1m
    input_series:
      - series: streamner_delay_seconds_bucket{job="streamner", instance="a", le="60.0"}
        values: 0+100x20 2000x20
      - series: streamner_delay_seconds_bucket{job="streamner", instance="a", le="300.0"}
        values: 0+100x41
      - series: streamner_delay_seconds_bucket{job="streamner", instance="a", le="+Inf"}
        values: 0+100x41
    alert_rule_test:
      - {alertname: StreamnerDelayed, eval_time: 20m, exp_alerts: []}
      - alertname: StreamnerDelayed
        eval_time: 40m
        exp_alerts:
          - exp_labels: {job: streamner, severity: page}
            exp_annotations:
              summary: Posts take more than a minute from input to output.

  - name: A backlog that is being worked off is no alert
    interval: 1m
    input_series:
      - series: streamner_consumer_lag_records{job="streamner", instance="a", partition="0"}
        values: 900000-10000x20 700000+10000x25
    alert_rule_test:
      - {alertname: StreamnerLagGrowing, eval_time: 20m, exp_alerts: []}
      - alertname: StreamnerLagGrowing
        eval_time: 45m
        exp_alerts:
          - exp_labels: {job: streamner, severity: ticket}
            exp_annotations:
              summary: The backlog is large and is not shrinking.

  - name: Loss while running
    interval: 1m
    input_series:
      - series: streamner_lost_records_total{job="streamner", instance="a"}
        values: 0x10 7x10
    alert_rule_test:
      - {alertname: StreamnerRecordsLost, eval_time: 10m, exp_alerts: []}
      - alertname: StreamnerRecordsLost
        eval_time: 12m
        exp_alerts:
          - exp_labels: {job: streamner, instance: a, severity: page}
            exp_annotations:
              summary: Retention deleted records before they were read.

  - name: Loss found before the first scrape
    interval: 1m
    input_series:
      - series: streamner_lost_records_total{job="streamner", instance="a"}
        values: 7x70
      - series: streamner_process_start_time_seconds{job="streamner", instance="a"}
        values: 0x70
    alert_rule_test:
      - {alertname: StreamnerRecordsLost, eval_time: 65m, exp_alerts: []}
      - alertname: StreamnerRecordsLost
        eval_time: 5m
        exp_alerts:
          - exp_labels: {job: streamner, instance: a, severity: page}
            exp_annotations:
              summary: Retention deleted records before they were read.

  - name: A few bad records are no alert
    interval: 1m
    input_series:
      - series: streamner_records_total{job="streamner", instance="a", outcome="published"}
        values: 0+1000x45
      - series: streamner_records_total{job="streamner", instance="a", outcome="dead_lettered"}
        values: 0+1x20 120+100x24
    alert_rule_test:
      - {alertname: StreamnerDeadLetters, eval_time: 20m, exp_alerts: []}
      - alertname: StreamnerDeadLetters
        eval_time: 40m
        exp_alerts:
          - exp_labels: {job: streamner, severity: ticket}
            exp_annotations:
              summary: More than 1% of records are dead-lettered.

  - name: A deployment is no alert
    interval: 1m
    input_series:
      - series: streamner_rebalances_total{job="streamner", instance="a"}
        values: 0 4x20 5+2x20
    alert_rule_test:
      - {alertname: StreamnerRebalancing, eval_time: 20m, exp_alerts: []}
      - alertname: StreamnerRebalancing
        eval_time: 38m
        exp_alerts:
          - exp_labels: {job: streamner, instance: a, severity: ticket}
            exp_annotations:
              summary: The consumer group keeps rebalancing.

  - name: A good reload clears it
    interval: 1m
    input_series:
      - series: streamner_model_reload_successful{job="streamner", instance="a"}
        values: 1 0 0 1 1
    alert_rule_test:
      - {alertname: StreamnerReloadFailed, eval_time: 4m, exp_alerts: []}
      - alertname: StreamnerReloadFailed
        eval_time: 2m
        exp_alerts:
          - exp_labels: {job: streamner, instance: a, severity: ticket}
            exp_annotations:
              summary: A new model or list of names was refused, and the old one is serving.

  - name: The share rises from 5% to 40%
    interval: 1m
    input_series:
      - series: streamner_words_total{job="streamner", instance="a"}
        values: 0+100x900
      - series: streamner_unknown_words_total{job="streamner", instance="a"}
        values: 0+5x420 2140+40x479
    alert_rule_test:
      - {alertname: StreamnerUnknownWords, eval_time: 7h, exp_alerts: []}
      - alertname: StreamnerUnknownWords
        eval_time: 14h30m
        exp_alerts:
          - exp_labels: {job: streamner, severity: ticket}
            exp_annotations:
              summary: The model has never seen a quarter of the words that it reads.

  - name: A tenfold rise is a spike, unlike a busy name, a few uses, a restart or a new id
    interval: 1m
    input_series:
      - series: streamner_watched_entities_total{job="streamner", instance="a", id="rising"}
        values: 0+2x100 220+20x99
      - series: streamner_watched_entities_total{job="streamner", instance="a", id="silent"}
        values: 0x100 10+10x99
      - series: streamner_watched_entities_total{job="streamner", instance="a", id="busy"}
        values: 0+500x200
      - series: streamner_watched_entities_total{job="streamner", instance="a", id="few"}
        values: 0x100 1+1x99
      - series: streamner_watched_entities_total{job="streamner", instance="a", id="restarted"}
        values: 0+50x100 0+50x99
      - series: streamner_watched_entities_total{job="streamner", instance="a", id="new"}
        values: _x88 0+50x112
    alert_rule_test:
      - {alertname: StreamnerNameSpike, eval_time: 100m, exp_alerts: []}
      - alertname: StreamnerNameSpike
        eval_time: 110m
        exp_alerts:
          - exp_labels: {job: streamner, id: rising, severity: ticket}
            exp_annotations:
              summary: A watched name is used over five times as often as in the hour before.
          - exp_labels: {job: streamner, id: silent, severity: ticket}
            exp_annotations:
              summary: A watched name is used over five times as often as in the hour before.
      - {alertname: StreamnerNameSpike, eval_time: 160m, exp_alerts: []}
