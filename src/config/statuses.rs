//! The statuses that decide a label or a merge, and that no job of a repository's own may write.

use super::RepoConfig;

pub const CLA_STATUS: &str = "EasyCLA";
pub const DCO_STATUS: &str = "dco";
const OWN_PREFIX: &str = "bowsprit/";

impl RepoConfig {
    pub(super) fn reserves_status(&self, context: &str) -> bool {
        let merge_status = self.tide.as_ref().map(|tide| tide.status_context.as_str());
        let of_plugins = [("cla", CLA_STATUS), ("dco", DCO_STATUS)].into_iter();
        let of_plugins = of_plugins.filter(|(plugin, _)| self.plugins.contains(*plugin));
        context.to_ascii_lowercase().starts_with(OWN_PREFIX)
            || of_plugins
                .map(|it| it.1)
                .chain(merge_status)
                .any(|it| it.eq_ignore_ascii_case(context))
    }
}
