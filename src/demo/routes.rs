//! What only the demo serves: the comment box, and a stand-in for GitHub's sign-in page.

use std::sync::Arc;

use anyhow::{Context, Result};
use axum::body::Body;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Form, Router};
use http::header;
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use url::{Position, Url};

use super::moves::Move;
use super::{Demo, comments};
use crate::domain::{Number, RepoName};
use crate::web::{self, Dashboard, Refusal, Visit};

const SIGN_IN: &str = "/demo/sign-in";

impl Demo {
    pub fn router(self: &Arc<Self>, public_url: Url) -> Result<Router> {
        let mut oauth = self.rig.oauth()?;
        // The simulator's own port may be out of the browser's reach.
        oauth.authorize_url = SIGN_IN.to_owned();
        let admins = self.fleet.cast.iter().filter(|member| member.admin);
        let [shown, played, signed] = [self; 3].map(Arc::clone);
        let home = public_url.to_string();
        let options = web::Options {
            public_url: Some(public_url),
            oauth: Some(oauth),
            admins: admins.map(|member| member.login.clone()).collect(),
            playground: Some(Box::new(move |repo, number| shown.comment_box(repo, number, &home))),
        };
        let play = async move |visit: Visit,
                               Path(thread): Path<(String, String, u64)>,
                               Form(form): Form<Move>| {
            visit.or_refuse(played.post(&visit, thread, form).await)
        };
        // The simulator has one browser.
        let browser = Arc::new(Mutex::new(()));
        let sign_in = async move |visit: Visit| {
            let _turn = browser.lock().await;
            visit.or_refuse(signed.sign_in(&visit).await)
        };
        let routes = Router::new()
            .route("/demo/pr/{org}/{repo}/{number}", post(play))
            .route(SIGN_IN, get(sign_in));
        Ok(web::router(Dashboard::new(self.engine(), options)?, routes))
    }

    fn comment_box(&self, repo: &RepoName, number: Number, home: &str) -> Value {
        let view = self.rig.sim.view(repo, number.0.unsigned_abs()).unwrap_or_default();
        let branches = self.fleet.project(repo).into_iter().flat_map(|it| &it.repo.branches);
        let others = branches.filter(|branch| view.base.as_ref() != Some(branch));
        json!({
            "cast": self.fleet.cast,
            "comments": comments::shown(&view.comments, home),
            "backports": Vec::from_iter(others.map(|branch| format!("/cherry-pick {branch}"))),
        })
    }

    async fn post(
        &self,
        visit: &Visit,
        (org, name, number): (String, String, u64),
        form: Move,
    ) -> Result<Response, Refusal> {
        visit.require_own_site()?;
        let repo = visit.repo(&format!("{org}/{name}").into()).await?.name;
        self.take_move(&repo, number, form)?;
        Ok(Redirect::to(&format!("/pr/{repo}/{number}")).into_response())
    }

    /// Offers the cast, and then goes through the simulator's real flow as the one chosen.
    async fn sign_in(&self, visit: &Visit) -> Result<Response, Refusal> {
        let Some(member) = visit.parameter("login").and_then(|login| self.member(login)) else {
            return Ok(visit.answer("sign-in.html", Ok(json!({"cast": self.fleet.cast}))));
        };
        self.rig.sim.sign_in(&member.login);
        let mut url: Url = format!("{}/login/oauth/authorize", self.rig.sim.web_url()).parse()?;
        let names =
            ["client_id", "redirect_uri", "state", "code_challenge", "code_challenge_method"];
        url.query_pairs_mut()
            .extend_pairs(names.map(|name| (name, visit.parameter(name).unwrap_or_default())));
        let client = Client::builder(TokioExecutor::new()).build_http::<Body>();
        let answer = client.get(url.as_str().parse()?).await?;
        let location = answer.headers().get(header::LOCATION).and_then(|value| value.to_str().ok());
        let back = location.context("no redirect").and_then(|location| Ok(Url::parse(location)?));
        let back =
            back.map_err(|_| Refusal::bad("This sign-in did not begin here.").with_retry("/"))?;
        // Without the host, so that it works by whatever name the demo was reached.
        Ok(Redirect::to(&format!(
            "/auth/callback{}",
            &back[Position::AfterPath..Position::AfterQuery]
        ))
        .into_response())
    }
}
