pulsar:
  urls: ["https://pulsar.example:8443"]
  cluster: east
  tls: {caSecretName: our-ca, clientSecretName: our-client}
podMonitor: {enabled: true}
serviceAccount: {create: false}
commonLabels: {team: messaging}
tolerations: [{key: monitoring, operator: Exists}]
extraArgs: [--log.format=json]
extraEnv: [{name: LB_EXPORTER_POLL_TIMEOUT, value: 3s}]
extraManifests:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}-extra"}}
