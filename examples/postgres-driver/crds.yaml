apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: postgresroles.postgres.example.com
  labels:
    registrar.dev/managed: "true"
    postgres.example.com/driver: "true"
spec:
  group: postgres.example.com
  names: {kind: PostgresRole, plural: postgresroles, singular: postgresrole}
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
    - {name: SQL Name, type: string, jsonPath: .status.name}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: A PostgresRole is a role that can log in, named <namespace>_<name>.
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [passwordSecretRef]
            properties:
              passwordSecretRef:
                description: The key of a Secret in this namespace that holds the password.
                type: object
                required: [name]
                properties:
                  name: {type: string, minLength: 1}
                  key: {type: string, minLength: 1, default: password}
              connectionLimit:
                description: The number of concurrent connections, or -1 for any.
                type: integer
                format: int32
                minimum: -1
                maximum: 2147483647
                default: -1
          status:
            type: object
            default: {observedGeneration: -1}
            properties:
              name:
                description: Its name in PostgreSQL.
                type: string
              checkpoint:
                description: The driver's record of what this object owns.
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: postgresdatabases.postgres.example.com
  labels:
    registrar.dev/managed: "true"
    postgres.example.com/driver: "true"
spec:
  group: postgres.example.com
  names: {kind: PostgresDatabase, plural: postgresdatabases, singular: postgresdatabase}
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
    - {name: SQL Name, type: string, jsonPath: .status.name}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: A PostgresDatabase is a database that is closed to the public, named <namespace>_<name>.
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [owner]
            properties:
              owner:
                description: The name of a PostgresRole in this namespace.
                type: string
                pattern: '^[a-z0-9][-.a-z0-9]*$'
              connectionLimit:
                description: The number of concurrent connections, or -1 for any.
                type: integer
                format: int32
                minimum: -1
                maximum: 2147483647
                default: -1
          status:
            type: object
            default: {observedGeneration: -1}
            properties:
              name:
                description: Its name in PostgreSQL.
                type: string
              checkpoint:
                description: The driver's record of what this object owns.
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
