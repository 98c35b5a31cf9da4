# A base to build on: docs/kubernetes.md shows an overlay.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - workers.yaml
  - services.yaml
  - disruption-budget.yaml
labels:
  - pairs:
      app.kubernetes.io/name: shoal
    includeSelectors: true
# Any flag can be set here. The map's name changes with its content, which restarts the workers one by one.
configMapGenerator:
  - name: shoal
    literals:
      - SHOAL_BROKERS=kafka:9092
