//! What repositories share: time, ids, accounts, organisations and the App.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::browser::Browser;
use super::credentials::Credentials;
use super::hooks::Hooks;
use super::{APP_SLUG, App, AppAccess, Oid, Repo, Signature};
use crate::clock::Clock;
use crate::domain::Login;
use crate::sim::traffic::Traffic;
use crate::sim::{Effect, EffectKind, MergeRecord, Permission, Quirks, Test};

const BOT_ID: u64 = 100_000;

pub type Account = Arc<Profile>;

#[derive(Debug, PartialEq, Eq)]
pub struct Profile {
    pub id: u64,
    pub login: Login,
    pub kind: AccountKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccountKind {
    User,
    Bot,
    Organization,
}

pub struct Org {
    pub account: Account,
    /// Does the administration.
    pub owner: Account,
    pub members: BTreeMap<Login, Account>,
    /// By slug.
    pub teams: BTreeMap<Login, Arc<Team>>,
    pub installation: Option<Installation>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Team {
    pub id: u64,
    pub org: Login,
    pub slug: Login,
    pub members: Vec<Account>,
}

pub struct Installation {
    pub id: u64,
    pub created_at: Timestamp,
    pub suspended_at: Option<Timestamp>,
    /// Repository ids.
    pub repos: BTreeSet<u64>,
    /// Lags behind the App's until the organisation accepts a change.
    pub access: AppAccess,
}

pub struct Site {
    clock: Clock,
    last_id: u64,
    last_short_id: u64,
    accounts: HashMap<Login, Account>,
    pub full_names: HashMap<Login, String>,
    pub busy: HashSet<Login>,
    pub started_at: Timestamp,
    /// The App's own account.
    pub bot: Account,
    /// Only ever grows, so an index into it stays valid.
    pub orgs: Vec<Org>,
    pub app: App,
    pub browser: Browser,
    pub credentials: Credentials,
    pub hooks: Hooks,
    pub effects: Vec<Effect>,
    /// Those that the App made or queued.
    pub merges: Vec<MergeRecord>,
    pub background_merges: Vec<super::BackgroundMerge>,
    /// Those that nobody has taken yet.
    pub tests: Vec<Test>,
    /// See `Sim::exposed_commits`.
    pub exposed: Vec<Oid>,
    /// Counts GraphQL calls, so that the fields of one answer can agree.
    pub calls: u64,
    pub tree_limit: usize,
    pub quirks: Quirks,
    pub traffic: Traffic,
}

impl Site {
    pub fn new(clock: Clock) -> io::Result<Self> {
        let login = Login::new(&format!("{APP_SLUG}[bot]"));
        let bot = Arc::new(Profile { id: BOT_ID, login: login.clone(), kind: AccountKind::Bot });
        Ok(Self {
            started_at: whole_seconds(clock.now()),
            clock,
            last_id: 5_000_000_000,
            last_short_id: BOT_ID,
            accounts: HashMap::from([(login, bot.clone())]),
            bot,
            full_names: HashMap::new(),
            busy: HashSet::new(),
            orgs: Vec::new(),
            app: App::new(),
            browser: Browser::default(),
            credentials: Credentials::default(),
            hooks: Hooks::new(),
            effects: Vec::new(),
            merges: Vec::new(),
            background_merges: Vec::new(),
            tests: Vec::new(),
            exposed: Vec::new(),
            calls: 0,
            tree_limit: 100_000,
            quirks: Quirks::default(),
            traffic: Traffic::from_environment()?,
        })
    }

    pub fn now(&self) -> Timestamp {
        whole_seconds(self.clock.now())
    }

    /// Past 32 bits, like the ids of GitHub's comments, reviews and runs.
    pub fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    /// For accounts, teams and installations.
    pub fn next_short_id(&mut self) -> u64 {
        self.last_short_id += 1;
        self.last_short_id
    }

    pub fn known_account(&self, login: &Login) -> Option<&Account> {
        self.accounts.get(login)
    }

    /// Any login that acts exists, in the spelling it first had.
    pub fn account(&mut self, login: &Login) -> Account {
        if let Some(account) = self.accounts.get(login) {
            return account.clone();
        }
        let is_bot = login.as_str().ends_with("[bot]");
        let kind = if is_bot { AccountKind::Bot } else { AccountKind::User };
        let account = Arc::new(Profile { id: self.next_short_id(), login: login.clone(), kind });
        self.accounts.insert(login.clone(), account.clone());
        account
    }

    pub fn account_with_email(&self, email: &str) -> Option<&Account> {
        self.accounts.values().find(|account| account.email().eq_ignore_ascii_case(email))
    }

    pub fn signature(&self, account: &Account) -> Signature {
        Signature {
            name: self.full_names.get(&account.login).cloned().unwrap_or(account.login.to_string()),
            email: account.email(),
            at: self.now(),
            account: Some(account.clone()),
        }
    }

    pub fn known_org(&self, name: &str) -> Option<usize> {
        let login = Login::new(name);
        self.orgs.iter().position(|org| org.account.login == login)
    }

    pub fn org(&mut self, name: &str) -> usize {
        self.known_org(name).unwrap_or_else(|| {
            let (id, login) = (self.next_short_id(), Login::new(name));
            let org = Org {
                account: Arc::new(Profile { id, login, kind: AccountKind::Organization }),
                owner: self.account(&Login::new(&format!("{name}-founder"))),
                members: BTreeMap::new(),
                teams: BTreeMap::new(),
                installation: None,
            };
            self.orgs.push(org);
            self.orgs.len() - 1
        })
    }

    pub fn org_of(&self, repo: &Repo) -> &Org {
        &self.orgs[repo.org]
    }

    pub fn installations(&self) -> impl Iterator<Item = (&Org, &Installation)> {
        self.orgs.iter().filter_map(|org| Some((org, org.installation.as_ref()?)))
    }

    pub fn installation_of(&self, repo: &Repo) -> Option<&Installation> {
        self.org_of(repo).installation.as_ref().filter(|it| it.repos.contains(&repo.id))
    }

    pub fn accept_app_access(&mut self) {
        for installation in self.orgs.iter_mut().filter_map(|org| org.installation.as_mut()) {
            installation.access = self.app.access.clone();
        }
    }

    pub fn permission(&self, repo: &Repo, login: &Login) -> Option<Permission> {
        let as_member = self.org_of(repo).members.contains_key(login).then_some(Permission::Write);
        repo.collaborators.get(login).copied().max(as_member)
    }

    /// Anyone can read a public repository.
    pub fn effective_permission(&self, repo: &Repo, login: &Login) -> Option<Permission> {
        self.permission(repo, login).or((!repo.private).then_some(Permission::Read))
    }

    pub fn can_push(&self, repo: &Repo, login: &Login) -> bool {
        self.permission(repo, login) >= Some(Permission::Write)
    }

    /// Notes a change made by the App.
    pub fn note_effect(&mut self, repo: &Repo, number: Option<u64>, kind: EffectKind) {
        self.effects.push(Effect { repo: repo.name.clone(), number: number.unwrap_or(0), kind });
    }

    pub fn send_webhook(&mut self, event: &'static str, payload: &Value) {
        self.traffic.record(|| json!({"kind": "webhook", "event": event, "payload": payload}));
        self.hooks.send(event, payload);
    }
}

impl Profile {
    /// For a bot, the slug of its App.
    pub fn bare_login(&self) -> &str {
        self.login.as_str().trim_end_matches("[bot]")
    }

    pub fn email(&self) -> String {
        format!("{}@example.com", self.id)
    }

    /// Stands in for every deleted account.
    pub fn is_ghost(&self) -> bool {
        self.login.as_str().eq_ignore_ascii_case("ghost")
    }
}

impl AccountKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::User => "User",
            Self::Bot => "Bot",
            Self::Organization => "Organization",
        }
    }
}

fn whole_seconds(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}
