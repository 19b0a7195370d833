# Set POSTGRES_PASSWORD and KITH_API_KEY in .env first. See docs/deployment.md.
x-kith: &kith
  image: kith
  pull_policy: never # `api` builds it. A registry's image of this name is somebody else's.
  init: true
  restart: unless-stopped

# The API and the worker get the same settings. An empty one counts as unset.
x-settings: &settings
  KITH_DATABASE_URL: postgresql://kith@postgres/kith
  PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
  KITH_DASK_SCHEDULER: ${KITH_DASK_SCHEDULER:-}
  KITH_ERASURE_SECRET: ${KITH_ERASURE_SECRET:-}
  KITH_LOG_FORMAT: ${KITH_LOG_FORMAT:-}
  KITH_RATING_SCALE: ${KITH_RATING_SCALE:-}
  KITH_READY_USERS: ${KITH_READY_USERS:-}
  KITH_REFRESH_SECONDS: ${KITH_REFRESH_SECONDS:-}
  KITH_RETENTION_DAYS: ${KITH_RETENTION_DAYS:-}
  KITH_SPAM_ENFORCEMENT: ${KITH_SPAM_ENFORCEMENT:-}
  KITH_THREADS: ${KITH_THREADS:-}

# Niceness counts only inside one container. Against the default of 1024, training yields busy cores to the API.
x-background: &background
  cpu_shares: 64

x-cluster: &cluster
  <<: *kith
  profiles: [cluster]
  healthcheck: { disable: true }
  environment: { OPENBLAS_NUM_THREADS: "1" }

services:
  postgres:
    image: postgres:16
    restart: unless-stopped
    command: postgres -c shared_buffers=512MB -c max_wal_size=2GB
    shm_size: 256mb
    environment:
      POSTGRES_USER: kith
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username kith
      interval: 3s
      retries: 20

  api:
    <<: *kith
    build: .
    command: kith serve --host 0.0.0.0 --no-worker
    environment:
      <<: *settings
      KITH_API_KEY: ${KITH_API_KEY:?Set KITH_API_KEY in .env}
    ports: ["127.0.0.1:8000:8000"]
    volumes: [kith:/var/lib/kith]
    depends_on:
      postgres: { condition: service_healthy }

  worker:
    <<: [*kith, *background]
    command: kith worker
    environment: *settings
    volumes: [kith:/var/lib/kith]
    healthcheck: { disable: true }
    depends_on:
      postgres: { condition: service_healthy }

  # KITH_DASK_SCHEDULER=tcp://scheduler:8786 docker compose --profile cluster up
  scheduler:
    <<: *cluster
    command: dask scheduler --no-dashboard

  trainer:
    <<: [*cluster, *background]
    command: dask worker tcp://scheduler:8786 --no-dashboard
    deploy: { replicas: 2 }
    depends_on: [scheduler]

volumes:
  postgres:
  kith:
