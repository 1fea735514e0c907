//! Keeps the answers to lookups for a short while.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use moka::sync::Cache;

use crate::domain::{Answer, Facts, FileContent, Question, RepoId, ThreadKey};
use crate::github;
use crate::store::KnownRepository;

/// How long a lost webhook can leave an answer stale.
pub const LIFETIME: SignedDuration = SignedDuration::from_mins(5);
const CAPACITY: u64 = 50_000;

pub struct FactCache {
    answers: Cache<(RepoId, i64, Question), (Answer, Timestamp)>,
    /// What each thread's last decision asked, which its next is likely to ask again.
    expected: Cache<ThreadKey, Arc<[Question]>>,
}

impl Default for FactCache {
    fn default() -> Self {
        let expected = Cache::builder()
            .max_capacity(CAPACITY)
            .weigher(|_, asked: &Arc<[Question]>| 4 + asked.len() as u32);
        let answers = Cache::builder()
            .max_capacity(CAPACITY)
            .weigher(|_, (answer, _): &(Answer, _)| weight(answer) as u32);
        Self { answers: answers.build(), expected: expected.build() }
    }
}

/// The others are about one comment or another thread, and no webhook expires their answers.
fn is_about_the_repository(question: &Question) -> bool {
    !matches!(
        question,
        Question::Exists(_)
            | Question::FirstText(_)
            | Question::Thread(..)
            | Question::BranchInUse(_)
    )
}

/// About a commit, so the answer cannot change.
fn is_lasting(question: &Question) -> bool {
    matches!(question, Question::File { .. } | Question::Commits { .. })
}

fn weight(answer: &Answer) -> usize {
    1 + match answer {
        Answer::File(Some(content)) => match &**content {
            FileContent::Bytes(bytes) => bytes.len() / 200,
            FileContent::TooLarge(_) => 0,
        },
        Answer::Commits(commits) => {
            commits.iter().map(|commit| 1 + commit.message.len() / 200).sum()
        }
        Answer::Lines(lines) => lines.len(),
        _ => 0,
    }
}

impl FactCache {
    /// What is known already, and the questions worth sending along with the snapshot.
    pub fn prepare(
        &self,
        known: &KnownRepository,
        key: ThreadKey,
        always: impl Iterator<Item = Question>,
        since: Timestamp,
    ) -> (Facts, Vec<Question>) {
        let mut facts = Facts::default();
        let expected = self.expected.get(&key).map(|asked| asked.to_vec()).unwrap_or_default();
        let always: BTreeSet<_> = always.collect();
        let mut expired = self.recall(known, expected, &mut facts, since);
        expired.retain(|question| github::fits_in_snapshot(question) && !always.contains(question));
        (facts, always.into_iter().chain(expired).take(github::QUESTIONS_PER_QUERY).collect())
    }

    /// Teaches `facts` what was learnt after `since`, and returns the rest.
    pub fn recall(
        &self,
        known: &KnownRepository,
        questions: Vec<Question>,
        facts: &mut Facts,
        since: Timestamp,
    ) -> Vec<Question> {
        let mut missing = Vec::new();
        for question in questions {
            let key = (known.repo.id, known.facts_epoch, question);
            match self
                .answers
                .get(&key)
                .filter(|(_, asked_at)| *asked_at > since || is_lasting(&key.2))
            {
                Some((answer, _)) => facts.learn([(key.2, answer)]),
                None => missing.push(key.2),
            }
        }
        missing
    }

    pub fn remember(
        &self,
        known: &KnownRepository,
        answers: &[(Question, Answer)],
        asked_at: Timestamp,
    ) {
        for (question, answer) in
            answers.iter().filter(|(question, _)| is_about_the_repository(question))
        {
            self.answers.insert(
                (known.repo.id, known.facts_epoch, question.clone()),
                (answer.clone(), asked_at),
            );
        }
    }

    pub fn expect(&self, key: ThreadKey, facts: &Facts) {
        let recurs = |question: &Question| {
            matches!(question, Question::Collaborator(_) | Question::Thread(..))
        };
        self.expected.insert(key, facts.asked().into_iter().filter(recurs).collect());
    }
}
