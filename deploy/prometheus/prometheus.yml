global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: shoal
    # Compose gives a service's name one address for each replica.
    dns_sd_configs:
      - names: [shoal, worker]
        type: A
        port: 8080
        refresh_interval: 5s
