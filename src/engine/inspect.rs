//! What the web side may know of the engine. Nothing here changes anything.

use std::sync::Arc;

use super::{Engine, POLICY, Settings};
use crate::domain::InstallationId;
use crate::github::Installation;
use crate::github::webhook::Secret;
use crate::store::{self, Rate};

impl Engine {
    pub fn github(&self, installation: InstallationId) -> Arc<Installation> {
        self.app.installation(installation)
    }

    pub fn webhook_secret(&self) -> &Secret {
        &self.webhook_secret
    }

    pub fn pace(&self) -> (&Settings, Option<Rate>) {
        (&self.settings, self.settings.comment_rate())
    }

    /// Identifies the config that open pull requests were last sent to be judged by.
    pub async fn policy(&self) -> store::Result<Option<String>> {
        self.store.setting(POLICY).await
    }
}
