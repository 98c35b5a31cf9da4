# The API and the page. Any worker answers for any graph.
apiVersion: v1
kind: Service
metadata:
  name: shoal
spec:
  ports:
    - name: http
      port: 8080
      targetPort: http
---
# Every worker by name, ready or not, for scraping metrics.
apiVersion: v1
kind: Service
metadata:
  name: shoal-workers
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  ports:
    - name: http
      port: 8080
      targetPort: http
