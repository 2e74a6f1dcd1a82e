apiVersion: registrar.dev/v1
kind: Blueprint
metadata:
  name: organizations.gitea.example.com
spec:
  adoption: OnRequest
  http:
    baseURL: https://gitea.example.com/api/v1
    headers:
    - name: Authorization
      secretKeyRef: {namespace: registrar-system, name: gitea, key: authorization}
    probe: /user
    body: # Gitea blanks a text that an update leaves out, so each has a default in the CRD.
      username: ${self.spec.name}
      full_name: ${self.spec.fullName}
      description: ${self.spec.description}
      website: ${self.spec.website}
      location: ${self.spec.location}
      visibility: ${self.spec.visibility}
    immutable: [/username] # An update accepts another name and ignores it.
    create: {path: /orgs}
    update: {method: PATCH}
    ref: /orgs/${response.username}
    identity: ${response.id}
    find:
      path: /admin/orgs?limit=50
      pageParameter: page
      match: ${response.username.lowerAscii() == self.spec.name.lowerAscii()}
  status:
    id: ${response.id}
    name: ${response.username}
---
apiVersion: registrar.dev/v1
kind: Blueprint
metadata:
  name: repositories.gitea.example.com
spec:
  adoption: OnRequest
  inputs:
  - id: organization
    apiVersion: gitea.example.com/v1
    kind: Organization
    name: ${self.spec.organizationRef.name}
  http:
    baseURL: https://gitea.example.com/api/v1
    headers:
    - name: Authorization
      secretKeyRef: {namespace: registrar-system, name: gitea, key: authorization}
    probe: /user
    body:
      name: ${self.spec.name}
      description: ${self.spec.description}
      private: ${self.spec.private}
      has_wiki: ${self.spec.wiki} # A create ignores it, so an update follows.
      auto_init: ${self.spec.initialize}
    writeOnly: [/auto_init]
    create:
      path: /orgs/${inputs.organization.status.name}/repos
    update: {method: PATCH}
    ref: /repos/${response.owner.login}/${response.name}
    identity: ${response.id}
    find: # The whole server's list, in which a repository is known by its identity whatever has been renamed.
      path: /repos/search?limit=50&sort=id
      items: ${response.data}
      pageParameter: page
      match: ${response.owner.id == inputs.organization.status.id && response.name.lowerAscii() == self.spec.name.lowerAscii()}
  status:
    id: ${response.id}
    owner: ${response.owner.login}
    name: ${response.name}
    cloneURL: ${response.clone_url}
---
apiVersion: registrar.dev/v1
kind: Blueprint
metadata:
  name: labels.gitea.example.com
spec:
  adoption: OnRequest
  inputs:
  - id: repository
    apiVersion: gitea.example.com/v1
    kind: Repository
    name: ${self.spec.repositoryRef.name}
  http:
    baseURL: https://gitea.example.com/api/v1
    headers:
    - name: Authorization
      secretKeyRef: {namespace: registrar-system, name: gitea, key: authorization}
    probe: /user
    body:
      name: ${self.spec.name}
      description: ${self.spec.description}
      color: ${self.spec.color}
    create:
      path: /repos/${inputs.repository.status.owner}/${inputs.repository.status.name}/labels
    update: {method: PATCH}
    ref: /repos/${inputs.repository.status.owner}/${inputs.repository.status.name}/labels/${response.id}
    identity: ${response.id}
    find: # Gitea would make a second label of the same name.
      path: /repos/${inputs.repository.status.owner}/${inputs.repository.status.name}/labels?limit=50
      pageParameter: page
      match: ${response.name == self.spec.name}
  status:
    id: ${response.id}
---
apiVersion: registrar.dev/v1
kind: Blueprint
metadata:
  name: webhooks.gitea.example.com
spec:
  adoption: OnRequest
  inputs:
  - id: repository
    apiVersion: gitea.example.com/v1
    kind: Repository
    name: ${self.spec.repositoryRef.name}
  - id: signing
    apiVersion: v1
    kind: Secret
    name: ${self.spec.?secretName.orValue("")}
    optional: true
  http:
    baseURL: https://gitea.example.com/api/v1
    headers:
    - name: Authorization
      secretKeyRef: {namespace: registrar-system, name: gitea, key: authorization}
    probe: /user
    body:
      type: gitea
      active: ${self.spec.active}
      events: ${self.spec.events}
      branch_filter: ${self.spec.branchFilter}
      config:
        url: ${self.spec.url}
        content_type: json
        # A Secret that is named and missing must not give an unsigned webhook.
        secret: '${has(self.spec.secretName) ? string(inputs.signing.data.webhookSecret) : ""}'
    writeOnly: [/config/secret]
    immutable: [/type, /config/secret]
    recreate: true
    create:
      path: /repos/${inputs.repository.status.owner}/${inputs.repository.status.name}/hooks
    update: {method: PATCH}
    ref: /repos/${inputs.repository.status.owner}/${inputs.repository.status.name}/hooks/${response.id}
    identity: ${response.id}
    find:
      path: /repos/${inputs.repository.status.owner}/${inputs.repository.status.name}/hooks?limit=50
      pageParameter: page
      match: ${response.config.url == self.spec.url}
  status:
    id: ${response.id}
---
apiVersion: registrar.dev/v1
kind: Blueprint
metadata:
  name: teams.gitea.example.com
spec:
  adoption: OnRequest
  inputs:
  - id: organization
    apiVersion: gitea.example.com/v1
    kind: Organization
    name: ${self.spec.organizationRef.name}
  http:
    baseURL: https://gitea.example.com/api/v1
    headers:
    - name: Authorization
      secretKeyRef: {namespace: registrar-system, name: gitea, key: authorization}
    probe: /user
    body:
      name: ${self.spec.name}
      description: ${self.spec.description}
      includes_all_repositories: ${self.spec.allRepositories}
      permission: none # Leaves the rights to units_map. Without it, an update ignores the line above.
      units_map: ${self.spec.units}
      units: ${self.spec.units.map(unit, unit)} # An extra item in a list is drift; an extra key in a map is not.
    create:
      path: /orgs/${inputs.organization.status.name}/teams
    update: {method: PATCH}
    ref: /teams/${response.id}
    identity: ${response.id}
    find:
      path: /orgs/${inputs.organization.status.name}/teams?limit=50
      pageParameter: page
      match: ${response.name.lowerAscii() == self.spec.name.lowerAscii()}
  status:
    id: ${response.id}
---
apiVersion: registrar.dev/v1
kind: Blueprint
metadata:
  name: teammemberships.gitea.example.com
spec:
  adoption: OnRequest
  inputs:
  - id: team
    apiVersion: gitea.example.com/v1
    kind: Team
    name: ${self.spec.teamRef.name}
  http:
    baseURL: https://gitea.example.com/api/v1
    headers:
    - name: Authorization
      secretKeyRef: {namespace: registrar-system, name: gitea, key: authorization}
    probe: /user
    # A membership has no body and no ID: its path says everything, and another path is another membership.
    recreate: true
    create:
      method: PUT
      path: /teams/${inputs.team.status.id}/members/${self.spec.user}
    ref: /teams/${inputs.team.status.id}/members/${self.spec.user}
---
apiVersion: registrar.dev/v1
kind: Blueprint
metadata:
  name: accesstokens.gitea.example.com
spec:
  adoption: OnRequest
  locals:
    secretName: ${self.metadata.name}-token
  http:
    baseURL: https://gitea.example.com/api/v1
    basicAuth: # No token may manage tokens.
      secretRef: {namespace: registrar-system, name: gitea}
    probe: /user
    body:
      name: ${self.spec.name}
      scopes: ${self.spec.scopes}
    immutable: [/name, /scopes]
    recreate: true
    create:
      path: /users/${self.spec.user}/tokens
    ref: /users/${self.spec.user}/tokens/${response.id}
    identity: ${response.id}
    read: find # A token has no GET of its own.
    find:
      path: /users/${self.spec.user}/tokens?limit=50
      pageParameter: page
      match: ${response.name == self.spec.name}
    secret:
      name: ${locals.secretName}
      stringData:
        username: ${self.spec.user}
        token: ${response.sha1}
  status:
    id: ${response.id}
    secretName: ${locals.secretName}
