apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: organizations.gitea.example.com
  labels:
    registrar.dev/managed: "true"
spec:
  group: gitea.example.com
  names: {kind: Organization, plural: organizations, categories: [gitea]}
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
    - {name: ID, type: integer, jsonPath: .status.id}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: An Organization owns repositories and teams.
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [name]
            properties:
              name: {type: string, minLength: 1}
              description: {type: string, default: ""}
              fullName: {type: string, default: ""}
              website: {type: string, default: ""}
              location: {type: string, default: ""}
              visibility: {type: string, enum: [public, limited, private], default: private}
          status:
            type: object
            default: {observedGeneration: -1}
            properties:
              id: {type: integer, format: int64}
              name: {type: string}
              externalRef: {type: string}
              checkpoint: {type: string}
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
  name: repositories.gitea.example.com
  labels:
    registrar.dev/managed: "true"
spec:
  group: gitea.example.com
  names: {kind: Repository, plural: repositories, categories: [gitea]}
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
    - {name: URL, type: string, jsonPath: .status.cloneURL}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: A Repository is a Git repository of an organisation.
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [organizationRef, name]
            properties:
              organizationRef:
                description: An Organization in this namespace.
                type: object
                required: [name]
                properties:
                  name: {type: string, minLength: 1}
                x-kubernetes-validations:
                - {rule: self == oldSelf, message: a repository cannot change its organisation}
              name: {type: string, minLength: 1}
              description: {type: string, default: ""}
              private: {type: boolean, default: true}
              wiki: {type: boolean, default: false}
              initialize:
                description: Whether a new repository starts with a commit.
                type: boolean
                default: false
          status:
            type: object
            default: {observedGeneration: -1}
            properties:
              id: {type: integer, format: int64}
              owner: {type: string}
              name: {type: string}
              cloneURL: {type: string}
              externalRef: {type: string}
              checkpoint: {type: string}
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
  name: labels.gitea.example.com
  labels:
    registrar.dev/managed: "true"
spec:
  group: gitea.example.com
  names: {kind: Label, plural: labels, categories: [gitea]}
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
    - {name: ID, type: integer, jsonPath: .status.id}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: A Label marks a repository's issues and pull requests.
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [repositoryRef, name, color]
            properties:
              repositoryRef:
                description: A Repository in this namespace.
                type: object
                required: [name]
                properties:
                  name: {type: string, minLength: 1}
              name: {type: string, minLength: 1}
              description: {type: string, default: ""}
              color: {type: string, pattern: '^#?([0-9a-fA-F]{3}){1,2}$'}
          status:
            type: object
            default: {observedGeneration: -1}
            properties:
              id: {type: integer, format: int64}
              externalRef: {type: string}
              checkpoint: {type: string}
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
  name: webhooks.gitea.example.com
  labels:
    registrar.dev/managed: "true"
spec:
  group: gitea.example.com
  names: {kind: Webhook, plural: webhooks, categories: [gitea]}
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
    - {name: ID, type: integer, jsonPath: .status.id}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: A Webhook posts a repository's events to a URL.
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [repositoryRef, url]
            properties:
              repositoryRef:
                description: A Repository in this namespace.
                type: object
                required: [name]
                properties:
                  name: {type: string, minLength: 1}
              url: {type: string, minLength: 1}
              active: {type: boolean, default: true}
              branchFilter: {type: string, default: "*"}
              events:
                type: array
                x-kubernetes-list-type: set
                minItems: 1
                default: [push]
                items: {type: string}
              secretName:
                description: A Secret in this namespace, whose key webhookSecret signs each delivery.
                type: string
          status:
            type: object
            default: {observedGeneration: -1}
            properties:
              id: {type: integer, format: int64}
              externalRef: {type: string}
              checkpoint: {type: string}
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
  name: teams.gitea.example.com
  labels:
    registrar.dev/managed: "true"
spec:
  group: gitea.example.com
  names: {kind: Team, plural: teams, categories: [gitea]}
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
    - {name: ID, type: integer, jsonPath: .status.id}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: A Team gives its members rights in an organisation's repositories.
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [organizationRef, name, units]
            properties:
              organizationRef:
                description: An Organization in this namespace.
                type: object
                required: [name]
                properties:
                  name: {type: string, minLength: 1}
              name: {type: string, minLength: 1}
              description: {type: string, default: ""}
              allRepositories: {type: boolean, default: true}
              units:
                description: The right to each part of a repository, such as repo.code, repo.issues or repo.pulls.
                type: object
                minProperties: 1
                additionalProperties: {type: string, enum: [read, write]}
          status:
            type: object
            default: {observedGeneration: -1}
            properties:
              id: {type: integer, format: int64}
              externalRef: {type: string}
              checkpoint: {type: string}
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
  name: teammemberships.gitea.example.com
  labels:
    registrar.dev/managed: "true"
spec:
  group: gitea.example.com
  names: {kind: TeamMembership, plural: teammemberships, categories: [gitea]}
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
    - {name: User, type: string, jsonPath: .spec.user}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: A TeamMembership puts an existing user into a team.
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [teamRef, user]
            properties:
              teamRef:
                description: A Team in this namespace.
                type: object
                required: [name]
                properties:
                  name: {type: string, minLength: 1}
              user: {type: string, minLength: 1}
          status:
            type: object
            default: {observedGeneration: -1}
            properties:
              externalRef: {type: string}
              checkpoint: {type: string}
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
  name: accesstokens.gitea.example.com
  labels:
    registrar.dev/managed: "true"
spec:
  group: gitea.example.com
  names: {kind: AccessToken, plural: accesstokens, categories: [gitea]}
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
    - {name: Secret, type: string, jsonPath: .status.secretName}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: An AccessToken is an existing user's API token, kept in a Secret.
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [user, name, scopes]
            properties:
              user: {type: string, minLength: 1}
              name: {type: string, minLength: 1}
              scopes:
                type: array
                x-kubernetes-list-type: set
                minItems: 1
                items: {type: string}
          status:
            type: object
            default: {observedGeneration: -1}
            properties:
              id: {type: integer, format: int64}
              secretName:
                description: The Secret with the keys username and token.
                type: string
              externalRef: {type: string}
              checkpoint: {type: string}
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
