# Two nodes, PostgreSQL, and TLS in front. See docs/deployment.md.
name: trueshelf

services:
  node:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    deploy:
      replicas: 2
    restart: unless-stopped
    stop_grace_period: 30s
    env_file: .env
    environment:
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes:
      - ./trueshelf.toml:/var/lib/trueshelf/trueshelf.toml:ro
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: trueshelf
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=trueshelf"]
      interval: 5s

  tls:
    image: caddy:2
    restart: unless-stopped
    command: ["caddy", "reverse-proxy", "--from", "${DOMAIN:?set it in deploy/.env}", "--to", "node:8420"]
    ports: ["80:80", "443:443"]
    volumes:
      - certificates:/data

volumes:
  postgres:
  certificates:
