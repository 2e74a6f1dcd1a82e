apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sandboxes.example.com
  labels:
    registrar.dev/managed: "true"
    example.com/expires: "true"
spec:
  group: example.com
  names: {kind: Sandbox, plural: sandboxes, singular: sandbox}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    additionalPrinterColumns:
    - {name: Lifetime, type: string, jsonPath: '.metadata.annotations.example\.com/lifetime'}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: A Sandbox is a place to try a branch.
        type: object
        properties:
          spec:
            type: object
            properties:
              branch: {type: string}
