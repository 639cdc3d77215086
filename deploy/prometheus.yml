# Merge into your Prometheus configuration. Instance N listens on port 9464 + N.

global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: streamner
    static_configs:
      - targets: ["127.0.0.1:9464", "127.0.0.1:9465"]
