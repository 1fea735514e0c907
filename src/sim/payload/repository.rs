//! A repository, its labels and milestones, and the fields that all its webhooks carry.

use serde_json::{Value, json};

use super::{API, Payloads, WEB, escaped, links, merged, object, opaque_id, organization, user};
use crate::sim::fixture::DEFAULT_BRANCH;
use crate::sim::world::{Account, Installation, Milestone, Repo, RepoLabel};

const LINKS: &[(&str, &str)] = &[
    ("url", ""),
    ("archive_url", "/{archive_format}{/ref}"),
    ("assignees_url", "/assignees{/user}"),
    ("blobs_url", "/git/blobs{/sha}"),
    ("branches_url", "/branches{/branch}"),
    ("collaborators_url", "/collaborators{/collaborator}"),
    ("comments_url", "/comments{/number}"),
    ("commits_url", "/commits{/sha}"),
    ("compare_url", "/compare/{base}...{head}"),
    ("contents_url", "/contents/{+path}"),
    ("contributors_url", "/contributors"),
    ("deployments_url", "/deployments"),
    ("downloads_url", "/downloads"),
    ("events_url", "/events"),
    ("forks_url", "/forks"),
    ("git_commits_url", "/git/commits{/sha}"),
    ("git_refs_url", "/git/refs{/sha}"),
    ("git_tags_url", "/git/tags{/sha}"),
    ("hooks_url", "/hooks"),
    ("issue_comment_url", "/issues/comments{/number}"),
    ("issue_events_url", "/issues/events{/number}"),
    ("issues_url", "/issues{/number}"),
    ("keys_url", "/keys{/key_id}"),
    ("labels_url", "/labels{/name}"),
    ("languages_url", "/languages"),
    ("merges_url", "/merges"),
    ("milestones_url", "/milestones{/number}"),
    ("notifications_url", "/notifications{?since,all,participating}"),
    ("pulls_url", "/pulls{/number}"),
    ("releases_url", "/releases{/id}"),
    ("stargazers_url", "/stargazers"),
    ("statuses_url", "/statuses/{sha}"),
    ("subscribers_url", "/subscribers"),
    ("subscription_url", "/subscription"),
    ("tags_url", "/tags"),
    ("teams_url", "/teams"),
    ("trees_url", "/git/trees{/sha}"),
];

pub fn repo_url(repo: &Repo) -> String {
    format!("{WEB}/{}", repo.name)
}

pub fn repo_api_url(repo: &Repo) -> String {
    format!("{API}/repos/{}", repo.name)
}

impl Payloads<'_> {
    pub fn envelope(self, installation: &Installation, sender: &Account) -> Value {
        let id = installation.id;
        object([
            ("repository", self.repository()),
            ("organization", organization(self.site.org_of(self.repo))),
            ("installation", json!({"id": id, "node_id": opaque_id(id)})),
            ("sender", user(sender)),
        ])
    }

    /// The short form, as in a workflow run.
    pub(super) fn minimal_repository(self) -> Value {
        let repo = self.repo;
        let identity = json!({
            "id": repo.id,
            "node_id": repo.node_id(),
            "name": repo.name.name(),
            "full_name": repo.name,
            "private": repo.private,
            "html_url": repo_url(repo),
            "description": null,
            "fork": false,
        });
        let owner = object([("owner", user(&self.site.org_of(repo).account))]);
        merged([identity, owner, links(&repo_api_url(repo), LINKS)])
    }

    pub fn repository(self) -> Value {
        let (repo, url) = (self.repo, repo_url(self.repo));
        let state = json!({
            "created_at": repo.created_at,
            "updated_at": repo.created_at,
            "pushed_at": repo.created_at,
            "git_url": format!("git://github.com/{}.git", repo.name),
            "ssh_url": format!("git@github.com:{}.git", repo.name),
            "clone_url": format!("{url}.git"),
            "svn_url": url,
            "archived": repo.archived,
            "visibility": if repo.private { "private" } else { "public" },
            "default_branch": DEFAULT_BRANCH,
        });
        let unmodelled = json!({
            "homepage": null, "language": null, "license": null, "mirror_url": null, "topics": [],
            "has_issues": true, "has_projects": false, "has_downloads": false, "has_wiki": false,
            "has_pages": false, "has_discussions": false, "disabled": false, "is_template": false,
            "size": 0, "forks": 0, "forks_count": 0, "watchers": 0, "watchers_count": 0,
            "stargazers_count": 0, "open_issues": 0, "open_issues_count": 0,
        });
        merged([self.minimal_repository(), state, unmodelled])
    }

    /// The fork that holds a pull request's head. It exists only in payloads.
    pub(super) fn fork(self, owner: &Account) -> Value {
        let name = format!("{}/{}", escaped(owner.login.as_str()), self.repo.name.name());
        let id = self.repo.id + (owner.id << 32);
        let identity = json!({
            "id": id, "node_id": opaque_id(id), "full_name": name, "fork": true,
            "owner": user(owner), "html_url": format!("{WEB}/{name}"),
        });
        merged([self.repository(), identity, links(&format!("{API}/repos/{name}"), LINKS)])
    }

    pub fn milestone(self, milestone: &Milestone) -> Value {
        let url = format!("{}/milestones/{}", repo_api_url(self.repo), milestone.number);
        json!({
            "id": milestone.id,
            "node_id": opaque_id(milestone.id),
            "number": milestone.number,
            "title": milestone.title,
            "state": "open",
            "url": url,
            "labels_url": format!("{url}/labels"),
            "html_url": format!("{}/milestone/{}", repo_url(self.repo), milestone.number),
            "creator": user(&self.site.org_of(self.repo).owner),
            "created_at": self.repo.created_at,
            "updated_at": self.repo.created_at,
            "description": null, "due_on": null, "closed_at": null,
            "open_issues": 0, "closed_issues": 0,
        })
    }

    pub fn label(self, label: &RepoLabel) -> Value {
        json!({
            "id": label.id,
            "node_id": opaque_id(label.id),
            "url": format!("{}/labels/{}", repo_api_url(self.repo), escaped(label.name.as_str())),
            "name": label.name,
            "color": label.color,
            "default": false,
            "description": label.description,
        })
    }

    /// REST has fields here that webhooks lack.
    pub fn rest_labels(self, labels: &[RepoLabel]) -> Value {
        labels.iter().map(|label| self.rest_label(label)).collect()
    }

    pub fn rest_label(self, label: &RepoLabel) -> Value {
        merged([self.label(label), json!({"archived_at": null, "archived_by": null})])
    }
}
