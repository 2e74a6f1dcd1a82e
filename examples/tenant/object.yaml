apiVersion: example.com/v1
kind: Tenant
metadata:
  name: payments
  labels:
    cost-centre: finance
spec:
  group: payments-developers
  environments:
  - {name: staging}
  - {name: production, cpus: 32, memoryGiB: 64}
