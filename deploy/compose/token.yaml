# Adds a token to cluster.yaml. Compose keeps the file's owner and mode: user 65532 must be able to read it.
services:
  lb-exporter:
    environment:
      LB_EXPORTER_PULSAR_TOKEN_FILE: /run/secrets/token
    secrets: [token]

secrets:
  token:
    file: ${LB_EXPORTER_PULSAR_TOKEN_FILE:?set it to the absolute path of a superuser's token}
