# The whole service on one host. It needs three secrets, in the environment or in .env; see docs/cluster.md.
name: riskmill

x-riskmill: &riskmill
  build: .
  image: riskmill
  pull_policy: build
  init: true
  restart: unless-stopped

x-connections: &connections
  RISKMILL_BROKER_URL: redis://:${REDIS_PASSWORD:?set it to a long string of letters and digits}@redis:6379/0
  RISKMILL_DATABASE_URL: postgresql://riskmill:${POSTGRES_PASSWORD:?set it to a long string of letters and digits}@postgres:5432/riskmill

x-checks: &checks
  interval: 15s
  timeout: 10s
  start_period: 60s

services:
  web:
    <<: *riskmill
    command: [riskmill, serve]
    environment:
      <<: *connections
      RISKMILL_HOST: 0.0.0.0
      RISKMILL_MLFLOW_URL: http://mlflow:5000
      RISKMILL_TOKEN: ${RISKMILL_TOKEN:?set it to a long random string}
      RISKMILL_URL: ${RISKMILL_URL:-}
    ports:
      - ${RISKMILL_LISTEN:-127.0.0.1:8000}:8000
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]

  worker:
    <<: *riskmill
    command: [riskmill, worker]
    environment:
      <<: *connections
      RISKMILL_WORKERS: ${RISKMILL_WORKERS:-1}
    depends_on:
      web: {condition: service_healthy}
    healthcheck:
      <<: *checks
      test: [CMD, riskmill, alive, worker]

  sweeper:
    <<: *riskmill
    command: [riskmill, sweeper]
    environment:
      <<: *connections
      RISKMILL_MLFLOW_URL: http://mlflow:5000
    depends_on:
      web: {condition: service_healthy}
    healthcheck:
      <<: *checks
      test: [CMD, riskmill, alive, sweeper]

  mlflow:
    <<: *riskmill
    command: [riskmill, mlflow]
    environment:
      RISKMILL_HOST: 0.0.0.0
      RISKMILL_MLFLOW_URL: http://mlflow:5000
    volumes:
      - mlflow:/data
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://mlflow:5000/mlflow/health')"]

  # It keeps nothing: the database holds the truth.
  redis:
    image: redis:7.2-alpine
    user: redis
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      <<: *checks
      test: [CMD, redis-cli, -e, ping]

  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    command: [postgres, -c, max_connections=400]
    environment:
      POSTGRES_USER: riskmill
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *checks
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, riskmill]

volumes:
  mlflow:
  postgres:
