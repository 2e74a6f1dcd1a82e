apiVersion: registrar.dev/v1
kind: Blueprint
metadata:
  name: sites.example.com
spec:
  inputs:
  - {id: login, apiVersion: v1, kind: Secret, name: login}
  resources:
  - id: service
    template:
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec: {ports: [{port: 80}]}
  - id: settings
    template:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: settings}
      data:
        team: ${builtin.namespace.labels.team}
        address: ${resources.service.spec.clusterIP}
  - id: credentials
    template:
      apiVersion: v1
      kind: Secret
      metadata: {name: credentials}
      stringData:
        password: ${string(inputs.login.data.password)}
---
apiVersion: v1
kind: Namespace
metadata:
  name: default
  labels: {team: blue}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: bystander}
