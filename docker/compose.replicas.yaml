# Replicas behind nginx, with PostgreSQL:
#   LATENT_SCOUT_API_KEY=… POSTGRES_PASSWORD=… docker compose -f docker/compose.replicas.yaml up --build
name: latent-scout-replicas

services:
  proxy:
    image: docker.io/nginxinc/nginx-unprivileged:1.28-alpine
    ports: ["${PUBLISH:-127.0.0.1:8000}:8080"]
    volumes: [./nginx.conf:/etc/nginx/nginx.conf:ro]
    depends_on:
      scout: {condition: service_healthy}
    stop_grace_period: 30s
    restart: unless-stopped

  scout:
    extends: {file: compose.yaml, service: scout}
    environment:
      LATENT_SCOUT_STORE: postgresql://scout@database/scout
      # Outside the URL, a password needs no escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 24}
    ports: !reset []
    volumes: !reset []
    deploy:
      replicas: ${REPLICAS:-2}
    depends_on:
      database: {condition: service_healthy}

  database:
    image: docker.io/library/postgres:15
    environment:
      POSTGRES_USER: scout
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 24}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, which stays closed while the image first sets the database up.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=scout]
      interval: 2s
      retries: 30
    stop_grace_period: 60s
    restart: unless-stopped

volumes:
  database:
