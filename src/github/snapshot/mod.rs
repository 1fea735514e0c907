//! Reads a thread: one query, unless something has more than a page.

mod stack;
mod wire;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use self::stack::{BASE_FRAGMENT, Destination, STACK_FIELD};
use self::wire::{Conversation, Item, RepoFields, Review, Thread, Watched};
use super::checks::HEAD_FRAGMENT;
use super::graphql::{Data, Query};
use super::heavy::{Batches, Halvings};
use super::wire::conflicts;
use super::{Error, Installation, Result, lookups};
use crate::config::Pattern;
use crate::domain::{
    Answer, Branch, CommentId, MergeFacts, NodeId, Number, Protection, Pull, Question, Repository,
    Reread, Snapshot, ThreadKey,
};

const INLINE_FRAGMENT: &str = include_str!("../queries/inline.graphql");
const NODES_PER_FIELD: usize = 100;

#[derive(Clone)]
pub struct SnapshotRequest<'a> {
    pub repo: &'a Repository,
    pub number: Number,
    pub since: Option<Timestamp>,
    pub seen_reviews: BTreeSet<CommentId>,
    pub reread: Vec<NodeId>,
    pub checks: bool,
    pub merging: bool,
    /// Those that are never a layer of a stack.
    pub long_lived_branches: &'a [Pattern],
    /// Answered in the same request, where GraphQL can.
    pub questions: Vec<Question>,
}

type Found = Option<(Snapshot, Vec<(Question, Answer)>)>;

impl Installation {
    /// Nothing if the repository has no such thread.
    pub async fn snapshot(&self, request: &SnapshotRequest<'_>) -> Result<Found> {
        match self.read_thread(request, None).await {
            Err(Error::TooHeavy { .. }) => self.read_in_parts(request).await,
            other => other,
        }
    }

    /// The thread alone first, and then what usually rides along with it.
    async fn read_in_parts(&self, request: &SnapshotRequest<'_>) -> Result<Found> {
        let alone =
            SnapshotRequest { reread: Vec::new(), questions: Vec::new(), ..request.clone() };
        let Some((mut snapshot, _)) = self.read_thread(&alone, Some(Halvings::default())).await?
        else {
            return Ok(None);
        };
        let mut batches = Batches::new(&request.reread, NODES_PER_FIELD);
        while let Some(nodes) = batches.current() {
            let mut query = lookups::query(request.repo);
            ask_again(&mut query, nodes);
            if let Some(data) = batches.answered(self.query(query).await)? {
                snapshot.reread.extend(reread(&data, nodes)?);
            }
        }
        let answers = self.answer_for(&snapshot, request.questions.clone()).await?;
        Ok(Some((snapshot, answers)))
    }

    async fn read_thread(
        &self,
        request: &SnapshotRequest<'_>,
        mut halvings: Option<Halvings>,
    ) -> Result<Found> {
        let mut gaps = BTreeSet::new();
        let (mut timeline_after, mut reviews_before) = (None, None);
        let (mut items, mut reviews) = (Vec::<Item>::new(), Vec::<Review>::new());
        let mut known_reviews = request.seen_reviews.clone();
        let (mut more_reviews, mut reached_end) = (true, false);
        // The present state comes from the last page, so that it matches the timeline's end.
        let (data, thread) = loop {
            // Many comments get a request of their own: with each page, they would cost their square.
            let rereads = reached_end || request.reread.len() <= NODES_PER_FIELD;
            let mut query = thread_query(request, if rereads { &request.reread } else { &[] })
                .with("timelineAfter", &timeline_after)
                .with("reviewsBefore", &reviews_before);
            if !self.connection.api.is_enterprise_server() {
                query.insert("pull", STACK_FIELD);
            }
            let data = match &mut halvings {
                Some(halvings) => self.query_page(query, halvings).await?,
                None => self.query(query).await?,
            };
            let Some(mut thread) = data.field::<Option<Thread>>(data.repo(), "maybeThread")? else {
                return Ok(None);
            };
            gaps.extend((thread.timeline_items.gaps > 0).then_some(Snapshot::CONVERSATION));
            items.append(&mut thread.timeline_items.nodes);
            timeline_after = thread.timeline_items.page_info.end_cursor.take().or(timeline_after);
            match thread.reviews.take().filter(|_| more_reviews) {
                Some(page) => {
                    known_reviews
                        .extend(page.nodes.iter().map(|review| review.text.full_database_id));
                    reviews.extend(page.nodes);
                    // Reviews are listed by when they were begun, so a new one can be far back.
                    more_reviews =
                        page.page_info.has_previous_page && known_reviews.len() != page.total_count;
                    let is_missed = page.gaps > 0 && known_reviews.len() != page.total_count;
                    gaps.extend(is_missed.then_some("reviews"));
                    reviews_before = page.page_info.start_cursor;
                }
                None => more_reviews = false,
            }
            reached_end = !more_reviews && !thread.timeline_items.page_info.has_next_page;
            if reached_end && rereads {
                break (data, thread);
            }
        };
        if thread.labels.page_info.has_next_page {
            return Err(data.unclear("the thread has more than 100 labels"));
        }
        for review in reviews
            .iter_mut()
            .filter(|review| !request.seen_reviews.contains(&review.text.full_database_id))
        {
            self.read_remaining_comments(request.repo, review).await?;
            gaps.extend((review.comments.gaps > 0).then_some("review comments"));
        }

        let fields: RepoFields = data.decode(data.repo())?;
        let pull = self.pull(request, &data, &thread, &fields, &mut gaps).await?;
        gaps.extend((thread.labels.gaps > 0).then_some("labels"));
        let checks = pull.as_ref().and_then(|pull| pull.checks.as_ref());
        gaps.extend(checks.filter(|checks| checks.has_gaps).map(|_| "checks"));
        let (comments, events) = wire::conversation(items, reviews);
        let snapshot = Snapshot {
            key: ThreadKey { repo: request.repo.id, number: request.number },
            repo: Repository {
                name: fields.name_with_owner,
                private: fields.is_private,
                archived: fields.is_archived,
                ..request.repo.clone()
            },
            repo_url: fields.url,
            read_at: data.date,
            updated_at: thread.updated_at,
            status: thread.state,
            opening: thread.opening(),
            subjects: thread.subjects(),
            pull,
            transferred_at: thread.transfers.and_then(|mut it| Some(it.nodes.pop()?.created_at)),
            milestone: thread.milestone.map(|milestone| milestone.title),
            default_branch: fields.default_branch_ref.map(|it| (it.name, it.target.oid)),
            title: thread.title,
            comments,
            events,
            gaps,
            reread: reread(&data, &request.reread)?,
        };
        Ok(Some((snapshot, lookups::read(&data, request.repo, &request.questions)?)))
    }

    async fn pull(
        &self,
        request: &SnapshotRequest<'_>,
        data: &Data,
        thread: &Thread,
        repo: &RepoFields,
        gaps: &mut BTreeSet<&'static str>,
    ) -> Result<Option<Pull>> {
        if thread.typename != "PullRequest" {
            return Ok(None);
        }
        let fields: wire::PullFields = data.field(data.repo(), "maybeThread")?;
        let is_open = thread.state == crate::domain::Status::Open;
        let Destination { base, protection, layer, has_gaps } = match fields.base_ref {
            Some(base) if is_open => {
                let default_branch = repo.default_branch_ref.as_ref().map_or("", |it| &it.name);
                self.destination(request, base, fields.stack, default_branch, thread.created_at)
                    .await?
            }
            None if is_open => return Err(data.unclear("the base branch is missing")),
            base => {
                // `baseRefOid` goes stale, which only a closed pull request can afford.
                let last = Branch { name: fields.base_ref_name, tip: fields.base_ref_oid };
                let base = base.map_or(last, |base| base.branch());
                Destination {
                    base,
                    protection: Protection::default(),
                    layer: None,
                    has_gaps: false,
                }
            }
        };
        gaps.extend(has_gaps.then_some("stack's layers"));
        // The last commit listed is not always the head.
        let listed = fields.commits.nodes.into_iter().next().map(|node| node.commit);
        let first_parent = listed.as_ref().and_then(|it| it.first_parent_of(&fields.head_ref_oid));
        let listed = listed.map(|commit| commit.head);
        let checks = match is_open && request.checks {
            true => Some(self.checks(request.repo, &fields.head_ref_oid, true, listed).await?),
            false => None,
        };
        let merging = match request.merging {
            true => Some(self.merge_facts(request, data, repo, protection).await?),
            false => None,
        };
        Ok(Some(Pull {
            head: fields.head_ref_oid,
            first_parent,
            head_branch: fields.head_ref_name,
            from_fork: fields.is_cross_repository,
            lines: fields.additions + fields.deletions,
            conflicts: conflicts(&fields.mergeable),
            merged: fields.merge_commit.map(|commit| commit.oid).zip(fields.merged_at),
            base_branch: base.name,
            base_tip: base.tip,
            layer,
            draft: fields.is_draft,
            checks,
            merging,
        }))
    }

    async fn merge_facts(
        &self,
        request: &SnapshotRequest<'_>,
        data: &Data,
        repo: &RepoFields,
        protection: Protection,
    ) -> Result<MergeFacts> {
        let mut fields: wire::MergeFields = data.field(data.repo(), "maybeThread")?;
        if fields.review_threads.page_info.has_next_page {
            let text = include_str!("../queries/conversations.graphql");
            let query = || {
                Query::new("Conversations", &[text], request.repo).with("number", request.number)
            };
            fields.review_threads =
                self.every_page::<Conversation>(query, "/pullRequest/reviewThreads").await?;
        }
        Ok(fields.with(repo, protection))
    }

    async fn read_remaining_comments(&self, repo: &Repository, review: &mut Review) -> Result<()> {
        let mut halvings = Halvings::default();
        while let Some(after) = review.comments.page_info.next() {
            let parts = [include_str!("../queries/review_comments.graphql"), INLINE_FRAGMENT];
            let query = Query::new("ReviewComments", &parts, repo)
                .with("review", &review.text.id)
                .with("after", after);
            let data = self.query_page(query, &mut halvings).await?;
            review.comments.extend(data.field(&data.root["review"], "comments")?);
        }
        Ok(())
    }
}

fn thread_query(request: &SnapshotRequest, reread: &[NodeId]) -> Query {
    let parts =
        [include_str!("../queries/thread.graphql"), INLINE_FRAGMENT, HEAD_FRAGMENT, BASE_FRAGMENT];
    let mut query = Query::new("Thread", &parts, request.repo)
        .with("number", request.number)
        .with("since", request.since)
        .with("checks", request.checks)
        .with("merging", request.merging);
    ask_again(&mut query, reread);
    lookups::ask(&mut query, &request.questions);
    query
}

fn ask_again(query: &mut Query, reread: &[NodeId]) {
    for (index, nodes) in reread.chunks(NODES_PER_FIELD).enumerate() {
        let field = format!(
            "maybeNodes{index}: nodes(ids: $?) {{ id ... on IssueComment {{ body }} ... on PullRequestReview {{ state }} }}"
        );
        query.select("root", &field, "[ID!]!", nodes);
    }
}

fn reread(data: &Data, nodes: &[NodeId]) -> Result<BTreeMap<NodeId, Reread>> {
    let mut found = BTreeMap::new();
    for (index, asked) in nodes.chunks(NODES_PER_FIELD).enumerate() {
        let answers: Vec<Option<Watched>> =
            data.field(&data.root, &format!("maybeNodes{index}"))?;
        if answers.len() != asked.len() {
            return Err(data.unclear("the list of nodes is cut short"));
        }
        found.extend(asked.iter().cloned().zip(answers.into_iter().map(|node| match node {
            None => Reread::Gone,
            Some(node) if node.state.as_deref() == Some("DISMISSED") => Reread::Dismissed,
            Some(node) => Reread::Standing(node.body),
        })));
    }
    Ok(found)
}
