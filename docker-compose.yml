# The whole service on one host. It needs three secrets, in the environment or in .env; see docs/cluster.md.
name: riskmill

# The service `web` builds the image. It is never pulled: that name in a registry is not ours.
x-riskmill: &riskmill
  image: riskmill
  pull_policy: never
  init: true
  restart: unless-stopped

# An empty value stands for the default.
x-settings: &settings
  RISKMILL_BROKER_URL: ${RISKMILL_BROKER_URL:-redis://:${REDIS_PASSWORD}@redis:6379/0}
  RISKMILL_DATABASE_URL: ${RISKMILL_DATABASE_URL:-postgresql://riskmill:${POSTGRES_PASSWORD}@postgres:5432/riskmill}
  RISKMILL_LEASE_SECONDS: ${RISKMILL_LEASE_SECONDS:-}
  RISKMILL_MAX_ACTIVE_JOBS: ${RISKMILL_MAX_ACTIVE_JOBS:-}
  RISKMILL_MAX_JOB_MEGABYTES: ${RISKMILL_MAX_JOB_MEGABYTES:-}
  RISKMILL_MAX_JOB_SECONDS: ${RISKMILL_MAX_JOB_SECONDS:-}

x-mlflow: &mlflow
  RISKMILL_MLFLOW_TOKEN: ${RISKMILL_MLFLOW_TOKEN:-}
  RISKMILL_MLFLOW_URL: http://mlflow:5000

x-checks: &checks
  interval: 15s
  timeout: 10s
  start_period: 60s

services:
  web:
    <<: *riskmill
    build: .
    pull_policy: build
    command: [riskmill, serve]
    environment:
      <<: [*settings, *mlflow]
      RISKMILL_HOST: 0.0.0.0
      RISKMILL_LANGUAGE: ${RISKMILL_LANGUAGE:-}
      RISKMILL_TOKEN: ${RISKMILL_TOKEN:?set it to a long random string}
      RISKMILL_TRUSTED_HOSTS: ${RISKMILL_TRUSTED_HOSTS:-}
      RISKMILL_TRUSTED_PROXY: ${RISKMILL_TRUSTED_PROXY:-}
      RISKMILL_URL: ${RISKMILL_URL:-}
    ports:
      - ${RISKMILL_LISTEN:-127.0.0.1:8000}:8000
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/healthz')"]

  worker:
    <<: *riskmill
    command: [riskmill, worker]
    environment:
      <<: *settings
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
      <<: [*settings, *mlflow]
    depends_on:
      web: {condition: service_healthy}
    healthcheck:
      <<: *checks
      test: [CMD, riskmill, alive, sweeper]

  mlflow:
    <<: *riskmill
    command: [riskmill, mlflow]
    environment:
      <<: *mlflow
      RISKMILL_HOST: 0.0.0.0
    volumes:
      - mlflow:/data
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://mlflow:5000/mlflow/health')"]

  # It keeps nothing: the database holds the truth.
  redis:
    image: redis:7.2-alpine
    user: redis
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it to a long string of letters and digits}
    healthcheck:
      <<: *checks
      test: [CMD, redis-cli, -e, ping]

  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    command: [postgres, -c, max_connections=400]
    environment:
      POSTGRES_USER: riskmill
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a long string of letters and digits}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *checks
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, riskmill]

volumes:
  mlflow:
  postgres:
