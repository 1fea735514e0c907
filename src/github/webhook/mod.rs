//! Verifies a webhook, and reduces it to what it says may have changed.

mod announcement;
mod payload;

use std::borrow::Cow;

use aws_lc_rs::constant_time::verify_slices_are_equal;
use aws_lc_rs::hmac;

use crate::domain::{
    Actor, Announcement, Comment, Evidence, InstallationId, Login, Number, RepoId, Repository, Sha,
};

/// GitHub sends nothing larger.
pub const MAX_BODY_BYTES: usize = 25 << 20;

pub struct Secret {
    sha256: hmac::Key,
    sha1: hmac::Key,
}

impl Secret {
    pub fn new(secret: &[u8]) -> Self {
        let sha1 = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, secret);
        Self { sha256: hmac::Key::new(hmac::HMAC_SHA256, secret), sha1 }
    }

    pub fn signature(&self, body: &[u8]) -> String {
        format!("sha256={}", hex::encode(hmac::sign(&self.sha256, body)))
    }

    /// The only one that Prow's external plugins check. We never accept it.
    pub fn legacy_signature(&self, body: &[u8]) -> String {
        format!("sha1={}", hex::encode(hmac::sign(&self.sha1, body)))
    }

    /// `signature` is the value of `X-Hub-Signature-256`. The comparison takes constant time.
    pub fn signed(&self, body: &[u8], signature: &str) -> bool {
        self.signed_in_parts(&[body], signature)
    }

    pub fn signed_in_parts(&self, body: &[impl AsRef<[u8]>], signature: &str) -> bool {
        let mut ours = hmac::Context::with_key(&self.sha256);
        body.iter().for_each(|part| ours.update(part.as_ref()));
        let tag = signature.strip_prefix("sha256=").and_then(|tag| hex::decode(tag).ok());
        tag.is_some_and(|tag| verify_slices_are_equal(ours.sign().as_ref(), &tag).is_ok())
    }
}

#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "there is one at a time, and mostly the large one")]
pub enum Occurrence {
    InRepository {
        repo: Repository,
        sender: Actor,
        what: RepoOccurrence,
    },
    Installed(Vec<Repository>),
    Uninstalled(Vec<RepoId>),
    InstallationEnded(InstallationId),
    /// Only GitHub's list of installations can say what it means.
    InstallationChanged,
    /// `login` is whose, if it is one person's.
    AccessChanged {
        installation: InstallationId,
        login: Option<Login>,
    },
    Irrelevant,
}

#[derive(Debug)]
pub enum RepoOccurrence {
    /// A new comment, review or issue.
    Said {
        number: Number,
        comment: Comment,
        whole: bool,
    },
    CommentEdited {
        number: Number,
        author: Actor,
    },
    /// `blocking` if it may take a label of approval away.
    ThreadChanged {
        number: Number,
        evidence: Vec<Evidence>,
        blocking: bool,
    },
    /// In a way that only some plugins mind.
    IssueChanged(Number),
    ChecksChanged(Sha),
    StatusSet {
        commit: Sha,
        context: String,
        pending: bool,
    },
    BranchMoved {
        name: String,
        is_default: bool,
    },
    TagMoved,
    /// The repository's own labels or milestones.
    SettingsChanged,
    /// Branch protection or a ruleset.
    ProtectionChanged,
    /// Renamed, transferred, archived, or made public or private.
    Changed,
}

impl Occurrence {
    /// `org/repo#number`, for logs.
    pub fn thread(&self) -> Option<String> {
        use RepoOccurrence::{CommentEdited, Said, ThreadChanged};
        let Self::InRepository { repo, what, .. } = self else { return None };
        let (Said { number, .. } | CommentEdited { number, .. } | ThreadChanged { number, .. }) =
            what
        else {
            return None;
        };
        Some(format!("{}#{number}", repo.name))
    }
}

/// The error says what is wrong with the body.
pub fn decode(event: &str, body: &[u8]) -> Result<Occurrence, String> {
    payload::read(event, &json(body)?)
}

pub fn announcements(event: &str, body: &[u8]) -> Option<Vec<Announcement>> {
    announcement::read(event, &json(body).ok()?)
}

/// Where an event of any kind happened, if it was in a repository.
pub fn repository(body: &[u8]) -> Option<Repository> {
    payload::repository(&json(body).ok()?)
}

fn json(body: &[u8]) -> Result<Cow<'_, [u8]>, String> {
    Ok(match body.trim_ascii_start().first() {
        Some(b'{') => Cow::Borrowed(body),
        _ => {
            let field = form_urlencoded::parse(body).find(|(name, _)| name == "payload");
            let field = field.filter(|(_, json)| json.trim_start().starts_with('{'));
            Cow::Owned(
                field
                    .ok_or("the body is neither a JSON object nor a form with one in `payload`")?
                    .1
                    .as_bytes()
                    .to_vec(),
            )
        }
    })
}

#[cfg(test)]
mod tests;
