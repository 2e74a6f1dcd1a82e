apiVersion: registrar.dev/v1
kind: Blueprint
metadata:
  name: sites.example.com
spec:
  resources:
  - id: page
    deletionPolicy: abandon
    template:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: ${self.metadata.name}-page
      data:
        index.html: |
          <h1>${self.spec.title}</h1>
          Déjà vu
  - id: app
    template:
      apiVersion: example.com/v1
      kind: WebApp
      metadata:
        name: ${self.metadata.name}
      spec:
        image: nginx
    dependsOn: [page]
