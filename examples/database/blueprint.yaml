# Deleting a Database keeps its volume and the password to it. To use them again, create a Database of the same name
# with the annotation registrar.dev/adopt: "true".
apiVersion: registrar.dev/v1
kind: Blueprint
metadata:
  name: databases.example.com
spec:
  locals:
    image: postgres:${self.spec.version}
    host: ${self.metadata.name}.${self.metadata.namespace}.svc
    podLabels:
      example.com/database: ${self.metadata.name}
  propagate:
    labels: [team]
  resources:
  - id: credentials
    setOnce: [/stringData/PGPASSWORD] # PostgreSQL takes it only when it first starts.
    deletionPolicy: abandon
    template:
      apiVersion: v1
      kind: Secret
      metadata:
        name: ${self.metadata.name}-credentials
      stringData:
        PGHOST: ${locals.host}
        PGDATABASE: postgres
        PGUSER: postgres
        PGPASSWORD: ${random.password(32)}
  - id: volume # Claims are abandoned by default. Unlike a StatefulSet's volumeClaimTemplates, this one can grow.
    template:
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: ${self.metadata.name}-data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: ${self.spec.storageGiB}Gi
  - id: service
    template:
      apiVersion: v1
      kind: Service
      metadata:
        name: ${self.metadata.name}
      spec:
        clusterIP: None
        selector: ${locals.podLabels}
        ports:
        - {name: postgres, port: 5432, protocol: TCP}
  - id: server
    # A reference waits for a child to exist, not to be ready: many claims are bound only once a Pod uses them.
    template:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        name: ${self.metadata.name}
      spec:
        replicas: 1
        serviceName: ${resources.service.metadata.name}
        selector:
          matchLabels: ${locals.podLabels}
        template:
          metadata:
            labels: ${locals.podLabels}
          spec:
            containers:
            - name: postgres
              image: ${locals.image}
              env:
              - {name: PGDATA, value: /var/lib/postgresql/data/pgdata}
              - name: POSTGRES_PASSWORD
                valueFrom:
                  secretKeyRef:
                    name: ${resources.credentials.metadata.name}
                    key: PGPASSWORD
              readinessProbe:
                exec:
                  command: [pg_isready, --host=localhost, --username=postgres]
              resources:
                requests: {cpu: 250m, memory: 512Mi}
              volumeMounts:
              - {name: data, mountPath: /var/lib/postgresql/data}
            volumes:
            - name: data
              persistentVolumeClaim:
                claimName: ${resources.volume.metadata.name}
  - id: extensions
    when: ${size(self.spec.extensions) > 0}
    dependsOn: [server]
    runOnce: true # It runs again when the list changes, but not when its time to live ends.
    template:
      apiVersion: batch/v1
      kind: Job
      metadata:
        name: ${self.metadata.name}-extensions
      spec:
        ttlSecondsAfterFinished: 3600
        template:
          spec:
            restartPolicy: Never
            containers:
            - name: psql
              image: ${locals.image}
              command: [psql, --set=ON_ERROR_STOP=1]
              args: ${self.spec.extensions.map(name, '--command=CREATE EXTENSION IF NOT EXISTS "' + name + '"')}
              envFrom:
              - secretRef:
                  name: ${resources.credentials.metadata.name}
  status:
    host: ${locals.host}
    secretName: ${resources.credentials.metadata.name}
  conditions:
  - type: Serving # Unlike Ready, it stays true while the Job runs.
    status: ${resources.server.status.?readyReplicas.orValue(0) > 0}
    reason: Probed
