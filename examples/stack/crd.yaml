apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: stacks.example.com
  labels:
    registrar.dev/managed: "true"
spec:
  group: example.com
  names: {kind: Stack, plural: stacks, singular: stack}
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
    - {name: URL, type: string, jsonPath: .status.url}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: A Stack is a WebApp with a Database of its own.
        type: object
        required: [spec]
        properties:
          metadata:
            type: object
            properties:
              name: {type: string, maxLength: 45, pattern: '^[a-z][-a-z0-9]*$'} # It starts the Database's name.
          spec:
            type: object
            required: [image]
            properties:
              image: {type: string, minLength: 1}
              size: {type: string, enum: [small, large], default: small}
              host:
                description: The public host name, if there is one.
                type: string
                format: hostname
          status:
            type: object
            default: {observedGeneration: -1}
            properties:
              url: {type: string}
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
