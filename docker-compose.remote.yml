# Opens Redis and PostgreSQL, over TLS only, to workers on other machines. Use it on top of docker-compose.yml.
services:
  redis:
    # The key is copied, as root, to where the server's own user can read it.
    user: root
    entrypoint:
      - sh
      - -c
      - install -D -o redis -m 600 -t /tls /certificates/server.crt /certificates/server.key && exec docker-entrypoint.sh "$$@"
      - --
    command:
      [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD}", --tls-port, "6380", --tls-auth-clients, "no",
       --tls-cert-file, /tls/server.crt, --tls-key-file, /tls/server.key]
    volumes:
      - ${RISKMILL_TLS_DIR:?set it to the folder with server.crt and server.key}:/certificates:ro
    ports:
      - 6380:6380

  postgres:
    entrypoint:
      - sh
      - -c
      - install -D -o postgres -m 600 -t /tls /certificates/server.crt /certificates/server.key /pg_hba.conf && exec docker-entrypoint.sh "$$@"
      - --
    command:
      [postgres, -c, max_connections=400, -c, ssl=on, -c, ssl_cert_file=/tls/server.crt, -c, ssl_key_file=/tls/server.key,
       -c, hba_file=/tls/pg_hba.conf]
    volumes:
      - ${RISKMILL_TLS_DIR}:/certificates:ro
      - ./deploy/pg_hba.conf:/pg_hba.conf:ro
    ports:
      - 5432:5432
