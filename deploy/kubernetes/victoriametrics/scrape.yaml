apiVersion: operator.victoriametrics.com/v1beta1
kind: VMPodScrape
metadata:
  name: lb-exporter
  labels:
    app.kubernetes.io/name: lb-exporter
spec:
  # Every pod of the namespace that has a port of this name: the Deployment, or a sidecar.
  selector: {}
  podMetricsEndpoints:
    - port: lb-exporter
      interval: 30s
      relabelConfigs:
        # The rules find the exporter by this job name.
        - {action: replace, targetLabel: job, replacement: lb-exporter}
