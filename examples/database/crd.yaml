apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: databases.example.com
  labels:
    registrar.dev/managed: "true"
spec:
  group: example.com
  names: {kind: Database, plural: databases, singular: database}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
    - {name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
    - {name: Host, type: string, jsonPath: .status.host}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: A Database is one PostgreSQL server with its volume and credentials.
        type: object
        required: [spec]
        properties:
          metadata:
            type: object
            properties:
              name: {type: string, maxLength: 48, pattern: '^[a-z][-a-z0-9]*$'} # It goes into a Service's name and Pods' labels.
          spec:
            type: object
            properties:
              version:
                description: PostgreSQL's major version.
                type: integer
                enum: [16, 17]
                default: 17
                x-kubernetes-validations:
                - {rule: self == oldSelf, message: another major version cannot read the data}
              storageGiB:
                type: integer
                minimum: 1
                default: 10
                x-kubernetes-validations:
                - {rule: self >= oldSelf, message: a volume cannot shrink}
              extensions:
                description: Extensions to create. Taking one off the list does not drop it.
                type: array
                x-kubernetes-list-type: set
                default: []
                items: {type: string, pattern: '^[a-z][-a-z0-9_]*$'} # It goes into SQL.
          status:
            type: object
            default: {observedGeneration: -1}
            properties:
              host: {type: string}
              secretName:
                description: The Secret with PGHOST, PGDATABASE, PGUSER and PGPASSWORD.
                type: string
              observedGeneration: {type: integer, format: int64}
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  required: [type, status]
                  properties:
                    type: {type: string}
                    status: {type: string, enum: ["True", "False", Unknown]}
                    reason: {type: string}
                    message: {type: string}
                    lastTransitionTime: {type: string, format: date-time}
                    observedGeneration: {type: integer, format: int64}
