# docs/fleet.md says how to start this, and how to add GPU nodes, back it up and upgrade it.
name: opwatch

x-settings: &settings
  OPWATCH_DATABASE_URL: postgresql://opwatch:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/opwatch
  OPWATCH_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0

x-opwatch: &opwatch
  build: .
  environment: *settings
  init: true
  restart: unless-stopped
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-worker: &worker
  <<: *opwatch
  command: [opwatch, worker]
  volumes: ["locks:/var/lock/opwatch"]
  healthcheck:
    test: [CMD, python, -m, app.node.health]
    interval: 1m
    timeout: 30s
    start_period: 5m

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: opwatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    shm_size: 256m
    restart: unless-stopped
    healthcheck:
      # Over TCP, because the image's first start runs a passing server on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, opwatch]
      interval: 5s
      retries: 24

  redis:
    image: redis:7
    # It keeps nothing on disk: the database can make every message again.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      retries: 24

  migrate:
    <<: *opwatch
    command: [opwatch, migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  server:
    <<: *opwatch
    command: [opwatch, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *settings
      OPWATCH_PUBLIC_URL: ${OPWATCH_PUBLIC_URL:-http://localhost:${WEB_PORT:-8000}}
      OPWATCH_PUBLIC_READS: ${OPWATCH_PUBLIC_READS:-}
      OPWATCH_NOTIFY_URLS: ${OPWATCH_NOTIFY_URLS:-}
      OPWATCH_NOTIFY_TRACKS: ${OPWATCH_NOTIFY_TRACKS:-}
    ports: ["${WEB_PORT:-8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 15s
      timeout: 10s
      start_period: 1m

  # A fixed host name keeps a worker's name, and its place in the histories, when its container is replaced.
  worker:
    <<: *worker
    hostname: opwatch-cpu

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    hostname: opwatch-gpu
    build:
      context: .
      args:
        EXTRAS: postgres,${CUDA_EXTRA:-cuda13}
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: all, capabilities: [gpu, compute, utility] }

volumes:
  database:
  locks:
