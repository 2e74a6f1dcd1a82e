# Both children are managed kinds. Install the CRDs and Blueprints of ../database and ../webapp too.
apiVersion: registrar.dev/v1
kind: Blueprint
metadata:
  name: stacks.example.com
spec:
  locals:
    sizes:
      small: {replicas: 1, storageGiB: 10}
      large: {replicas: 4, storageGiB: 100}
    size: ${locals.sizes[self.spec.size]}
  propagate:
    labels: [team] # The two kinds hand it on to their own children.
  resources:
  - id: database
    setOnce: [/spec/storageGiB] # A volume cannot shrink with the size. To grow it, edit the Database.
    template:
      apiVersion: example.com/v1
      kind: Database
      metadata:
        name: ${self.metadata.name}-db
      spec:
        storageGiB: ${locals.size.storageGiB}
  - id: app
    dependsOn: [database] # It starts once the database is ready, and is deleted first.
    template:
      apiVersion: example.com/v1
      kind: WebApp
      metadata:
        name: ${self.metadata.name}
      spec:
        image: ${self.spec.image}
        replicas: ${locals.size.replicas}
        host: ${self.spec.?host}
        databaseSecret: ${resources.database.status.secretName}
  status:
    url: ${resources.app.status.url}
