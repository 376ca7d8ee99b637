# One container, with SQLite in a volume:
#   LATENT_SCOUT_API_KEY=… docker compose -f docker/compose.yaml up --build
name: latent-scout

services:
  scout:
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args: [BASE_IMAGE]
    environment:
      LATENT_SCOUT_API_KEY: ${LATENT_SCOUT_API_KEY:?make one with openssl rand -hex 24}
      LATENT_SCOUT_WORKERS: ${LATENT_SCOUT_WORKERS:-1}
    ports: ["${PUBLISH:-127.0.0.1:8000}:8000"]
    volumes: [store:/data]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    stop_grace_period: 30s
    restart: unless-stopped

volumes:
  store:
