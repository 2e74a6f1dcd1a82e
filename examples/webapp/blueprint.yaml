apiVersion: registrar.dev/v1
kind: Blueprint
metadata:
  name: webapps.example.com # The name of the CRD.
spec:
  resources:
  - id: deployment
    template:
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: ${self.metadata.name}
      spec:
        replicas: ${self.spec.replicas}
        selector:
          matchLabels:
            example.com/webapp: ${self.metadata.name}
        template:
          metadata:
            labels:
              example.com/webapp: ${self.metadata.name}
          spec:
            containers:
            - name: web
              image: ${self.spec.image}
              ports:
              - name: http
                containerPort: ${self.spec.port}
  - id: service
    template:
      apiVersion: v1
      kind: Service
      metadata:
        name: ${self.metadata.name}
      spec:
        selector:
          example.com/webapp: ${self.metadata.name}
        ports:
        - name: http
          port: 80
          targetPort: http
  status:
    url: http://${resources.service.spec.clusterIP}
