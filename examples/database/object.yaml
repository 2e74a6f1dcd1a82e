apiVersion: example.com/v1
kind: Database
metadata:
  name: orders
  namespace: default
  labels:
    team: checkout
spec:
  storageGiB: 20
  extensions: [pg_trgm]
