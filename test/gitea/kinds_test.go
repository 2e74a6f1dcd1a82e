package gitea_test

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// kind describes one of the bundle's kinds to the tests. Its texts are YAML or paths, with object.expand's variables.
type kind struct {
	name, plural string
	// spec makes a resource that has the fields of created; edit changes it to have those of edited.
	spec, created string
	edit, edited  string
	// rename changes key to $name-b.
	rename string
	// replaced says that an edit or a rename makes another resource.
	replaced bool
	// drift is a PATCH that undoes part of edited from outside. It is empty where Gitea lets nothing be changed.
	drift string
	// list and item are paths. Key is the field of an item that holds $name.
	list, item string
	key        []string
	// users must exist in Gitea.
	users []string
}

var (
	organization = &kind{
		name: "Organization", plural: "organizations",
		spec:    "{name: $name, fullName: Full, description: first}",
		created: "{username: $name, full_name: Full, description: first, visibility: private}",
		edit:    "{description: second, visibility: limited}",
		edited:  "{full_name: Full, description: second, visibility: limited}",
		drift:   "{description: drifted}",
		list:    "/admin/orgs", item: "/orgs/$key", key: []string{"username"},
	}
	repository = &kind{
		name: "Repository", plural: "repositories",
		spec:    "{organizationRef: {name: $organization}, name: $name, description: first}",
		created: "{name: $name, description: first, private: true, has_wiki: false}",
		edit:    "{description: second, wiki: true}",
		edited:  "{description: second, private: true, has_wiki: true}",
		rename:  "{name: $name-b}",
		drift:   "{description: drifted, private: false}",
		list:    "/orgs/$organization/repos", item: "/repos/$organization/$key", key: []string{"name"},
	}
	label = &kind{
		name: "Label", plural: "labels",
		spec:    "{repositoryRef: {name: $repository}, name: $name, color: '#F00'}",
		created: "{name: $name, color: ff0000}",
		edit:    "{description: second, color: '#00FF00'}",
		edited:  "{description: second, color: 00ff00}",
		rename:  "{name: $name-b}",
		drift:   "{color: 0000ff}",
		list:    "/repos/$organization/$repository/labels", item: "/repos/$organization/$repository/labels/$id", key: []string{"name"},
	}
	webhook = &kind{
		name: "Webhook", plural: "webhooks",
		spec:    "{repositoryRef: {name: $repository}, url: '$receiver/$name', events: [push, issues]}",
		created: "{type: gitea, active: true, branch_filter: '*', config: {url: '$receiver/$name', content_type: json}}",
		edit:    "{branchFilter: main, events: [release]}",
		edited:  "{active: true, branch_filter: main, events: [release]}",
		rename:  "{url: '$receiver/$name-b'}",
		drift:   "{branch_filter: main, events: [release, push]}",
		list:    "/repos/$organization/$repository/hooks", item: "/repos/$organization/$repository/hooks/$id", key: []string{"config", "url"},
	}
	team = &kind{
		name: "Team", plural: "teams",
		spec:    "{organizationRef: {name: $organization}, name: $name, units: {repo.code: read, repo.wiki: read}}",
		created: "{name: $name, includes_all_repositories: true, units_map: {repo.code: read, repo.wiki: read}}",
		edit:    "{allRepositories: false, units: {repo.code: write, repo.wiki: null}}",
		edited:  "{includes_all_repositories: false, units_map: {repo.code: write}}",
		rename:  "{name: $name-b}",
		drift:   "{name: $key, units_map: {repo.code: write, repo.issues: write}}",
		list:    "/orgs/$organization/teams", item: "/teams/$id", key: []string{"name"},
	}
	membership = &kind{
		name: "TeamMembership", plural: "teammemberships", replaced: true, users: []string{"$name", "$name-b"},
		spec:    "{teamRef: {name: $team}, user: $name}",
		created: "{login: $name}",
		edit:    "{user: $name-b}",
		edited:  "{login: $name-b}",
		list:    "/teams/$teamID/members", item: "/teams/$teamID/members/$key", key: []string{"login"},
	}
	token = &kind{
		name: "AccessToken", plural: "accesstokens", replaced: true, users: []string{"$name"},
		spec:    "{user: $name, name: $name, scopes: ['read:user']}",
		created: "{name: $name, scopes: ['read:user']}",
		edit:    "{scopes: ['write:user']}",
		edited:  "{scopes: ['write:user']}",
		rename:  "{name: $name-b}",
		list:    "/users/$name/tokens", item: "/users/$name/tokens/$id", key: []string{"name"},
	}

	kinds = []*kind{organization, repository, label, webhook, team, membership, token}
)

// kindNamed takes a kind or its plural.
func kindNamed(name string) *kind {
	return kinds[slices.IndexFunc(kinds, func(k *kind) bool { return name == k.plural || strings.EqualFold(name, k.name) })]
}

func (k *kind) resource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: group, Version: "v1", Resource: k.plural}
}
