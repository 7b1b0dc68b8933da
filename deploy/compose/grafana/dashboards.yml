apiVersion: 1
providers:
  - name: lb-exporter
    type: file
    options:
      path: /etc/grafana/dashboards
