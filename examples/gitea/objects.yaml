# The membership and the token need a Gitea user named builder.
apiVersion: gitea.example.com/v1
kind: Organization
metadata: {name: shop, namespace: default}
spec:
  name: shop
  fullName: The shop
---
apiVersion: gitea.example.com/v1
kind: Repository
metadata: {name: storefront, namespace: default}
spec:
  organizationRef: {name: shop}
  name: storefront
  description: What customers see
  initialize: true
---
apiVersion: gitea.example.com/v1
kind: Label
metadata: {name: storefront-bug, namespace: default}
spec:
  repositoryRef: {name: storefront}
  name: kind/bug
  color: "#EE0701"
---
apiVersion: gitea.example.com/v1
kind: Webhook
metadata: {name: storefront-ci, namespace: default}
spec:
  repositoryRef: {name: storefront}
  url: https://ci.example.com/gitea
  active: false # Until the URL is one of yours.
  events: [push, pull_request]
---
apiVersion: gitea.example.com/v1
kind: Team
metadata: {name: automation, namespace: default}
spec:
  organizationRef: {name: shop}
  name: automation
  units: {repo.code: read, repo.pulls: write}
---
apiVersion: gitea.example.com/v1
kind: TeamMembership
metadata: {name: automation-builder, namespace: default}
spec:
  teamRef: {name: automation}
  user: builder
---
apiVersion: gitea.example.com/v1
kind: AccessToken
metadata: {name: builder, namespace: default}
spec:
  user: builder
  name: ci
  scopes: [read:repository, write:issue]
