# Bowsprit with PostgreSQL. "Containers" in docs/operations.md says how to make the three secrets.

services:
  bowsprit:
    build: .
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      BOWSPRIT_APP_ID: ${BOWSPRIT_APP_ID:?set it to the GitHub App's id}
      BOWSPRIT_PRIVATE_KEY_FILE: /run/secrets/private_key
      BOWSPRIT_WEBHOOK_SECRET_FILE: /run/secrets/webhook_secret
      BOWSPRIT_DATABASE_URL: postgres://bowsprit@postgres/bowsprit
      BOWSPRIT_DATABASE_PASSWORD_FILE: /run/secrets/database_password
      # BOWSPRIT_PLUGIN_CONFIG: /etc/bowsprit/plugins.yaml
      # BOWSPRIT_PUBLIC_URL: https://bowsprit.example
    secrets: [private_key, webhook_secret, database_password]
    volumes:
      - ./config:/etc/bowsprit:ro
    # It speaks plain HTTP, so a proxy that does TLS goes in front.
    ports:
      - 127.0.0.1:8888:8888
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    # The service takes up to 25s to finish the jobs in hand.
    stop_grace_period: 30s

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: bowsprit
      POSTGRES_DB: bowsprit
      POSTGRES_PASSWORD_FILE: /run/secrets/database_password
    secrets: [database_password]
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that creates the database listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=bowsprit]
      interval: 5s
      retries: 12

secrets:
  private_key:
    file: secrets/app.pem
  webhook_secret:
    file: secrets/webhook-secret
  database_password:
    file: secrets/database-password

volumes:
  database:
