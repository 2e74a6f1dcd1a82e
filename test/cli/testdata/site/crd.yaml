apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sites.example.com
  labels:
    registrar.dev/managed: "true"
spec:
  group: example.com
  names: {kind: Site, plural: sites}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        description: Un site en français.
        type: object
        properties:
          spec:
            type: object
            properties:
              title: {type: string, default: Café}
              note: {type: string}
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
