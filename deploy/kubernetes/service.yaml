apiVersion: v1
kind: Service
metadata:
  name: lb-exporter
  labels:
    app.kubernetes.io/name: lb-exporter
spec:
  selector:
    app.kubernetes.io/name: lb-exporter
  ports:
    - name: metrics
      port: 19650
      targetPort: lb-exporter
