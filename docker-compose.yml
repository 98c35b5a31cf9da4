# A local deployment: docker compose up --build --scale worker=3
#
#   Shoal's page      http://127.0.0.1:8080
#   Redpanda Console  http://127.0.0.1:8081
#   Kafka API         127.0.0.1:9092
#
# With --profile monitoring, also:
#
#   Grafana           http://127.0.0.1:3000
#   Prometheus        http://127.0.0.1:9090
name: shoal

x-worker: &worker
  build: .
  command: [run, --data-dir, /var/lib/shoal, --listen, "0.0.0.0:8080"]
  environment:
    SHOAL_BROKERS: redpanda:29092
    # The page needs no token while its port is published on 127.0.0.1 only.
    # To publish it more widely, set SHOAL_API_TOKEN instead.
    SHOAL_PUBLISHED_ON_LOOPBACK: "true"
  volumes:
    # Anonymous, so that each replica has a data directory of its own.
    - /var/lib/shoal
  depends_on:
    redpanda:
      condition: service_healthy
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/readyz"]
    interval: 2s
    start_period: 10m
  stop_grace_period: 1m
  restart: on-failure:3

services:
  # A worker like the others, but only one container can have the port.
  shoal:
    <<: *worker
    ports:
      - 127.0.0.1:8080:8080

  worker: *worker

  redpanda:
    image: redpandadata/redpanda:v26.2.7
    command:
      - redpanda
      - start
      - --mode=dev-container
      - --smp=1
      - --kafka-addr=internal://0.0.0.0:29092,external://0.0.0.0:9092
      - --advertise-kafka-addr=internal://redpanda:29092,external://127.0.0.1:9092
      # Otherwise an early producer could create a topic with the wrong settings.
      - --set
      - redpanda.auto_create_topics_enabled=false
      # In this mode Redpanda would acknowledge a write before it is on disk.
      - --set
      - redpanda.write_caching_default=false
      - --unsafe-bypass-fsync=false
      # Lets the integration tests use their short sessions on this broker.
      - --set
      - redpanda.group_min_session_timeout_ms=1000
    ports:
      - 127.0.0.1:9092:9092
    volumes:
      - redpanda:/var/lib/redpanda/data
    healthcheck:
      test: [CMD, rpk, cluster, info, -X, "brokers=127.0.0.1:9092"]
      interval: 2s
      start_period: 1m

  console:
    image: redpandadata/console:v3.12.0
    environment:
      KAFKA_BROKERS: redpanda:29092
    ports:
      - 127.0.0.1:8081:8080
    depends_on:
      redpanda:
        condition: service_healthy

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:12.2.0
    environment:
      # Anyone on this machine may look, with no login.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/shoal.json
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./deploy/grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
    depends_on: [prometheus]

volumes:
  redpanda:
