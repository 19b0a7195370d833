# Set POSTGRES_PASSWORD and KITH_API_KEY in .env first. See docs/deployment.md.
x-kith: &kith
  build: .
  image: kith
  init: true
  restart: unless-stopped

x-database: &database
  KITH_DATABASE_URL: postgresql://kith@postgres/kith
  PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
  KITH_RATING_SCALE: ${KITH_RATING_SCALE:-}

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
    command: kith serve --host 0.0.0.0 --no-worker
    environment:
      <<: *database
      KITH_API_KEY: ${KITH_API_KEY:?Set KITH_API_KEY in .env}
    ports: ["127.0.0.1:8000:8000"]
    volumes: [kith:/var/lib/kith]
    depends_on:
      postgres: { condition: service_healthy }

  worker:
    <<: *kith
    command: kith worker
    environment:
      <<: *database
      KITH_REFRESH_SECONDS: ${KITH_REFRESH_SECONDS:-}
      KITH_DASK_SCHEDULER: ${KITH_DASK_SCHEDULER:-}
    volumes: [kith:/var/lib/kith]
    healthcheck: { disable: true }
    depends_on:
      postgres: { condition: service_healthy }

  # KITH_DASK_SCHEDULER=tcp://scheduler:8786 docker compose --profile cluster up
  scheduler:
    <<: *cluster
    command: dask scheduler --no-dashboard

  trainer:
    <<: *cluster
    command: dask worker tcp://scheduler:8786 --no-dashboard
    deploy: { replicas: 2 }
    depends_on: [scheduler]

volumes:
  postgres:
  kith:
