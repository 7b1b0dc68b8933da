pulsar: {release: pulsar}
replicas: 2
serviceMonitor: {enabled: true, labels: {release: monitoring}}
prometheusRule: {enabled: true, labels: {release: monitoring}}
dashboard: {enabled: true}
mutedFindings: [even-distribution]
bookies: {ignore: [pulsar-bookie-4]}
alerts:
  runbookURL: https://wiki.example/pulsar/runbooks
  settings: {noSpareBookieFor: 1h, hotBrokerPoints: 65, busyBrokerBytesPerSecond: 20000000, diskForecastFromRatio: 0.7}
  disabled: [PulsarLBBundlesBouncing]
  labels: {team: messaging}
