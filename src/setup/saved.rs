//! The credentials file: all that `serve` must know of the App.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::yaml::{self, Problem};

/// It has no `Debug`, so that no log can show it.
#[derive(Serialize, Deserialize)]
pub struct Saved {
    pub github_api_url: String,
    pub public_url: Option<String>,
    pub app_id: u64,
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub webhook_secret: Option<String>,
    pub private_key: String,
}

/// None if the process has no home.
pub fn default_path() -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from);
    let home = || Some(std::env::home_dir()?.join(".config"));
    let folder = chosen.filter(|folder| folder.is_absolute()).or_else(home)?;
    Some(folder.join("bowsprit").join("credentials.json"))
}

impl Saved {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes =
            std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let file = path.to_string_lossy();
        Ok(Self::parse(&bytes).map_err(|problem| problem.in_file(&file))?)
    }

    fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let text = yaml::decode(bytes)?;
        let foreign = || Problem::at(1, "not the JSON that `bowsprit setup` writes");
        if text.trim().is_empty() {
            return Err(Problem::at(1, "it is empty"));
        }
        if !text.trim_start().starts_with('{') {
            return Err(foreign());
        }
        let [root] = <[_; 1]>::try_from(yaml::json_documents(&text)?).map_err(|_| foreign())?;
        yaml::read(&root).map_err(|Problem { line, cause }| {
            // What was found may be a secret.
            let cause = cause.split(", found ").next().unwrap_or_default().to_owned();
            Problem { line, cause }
        })
    }
}

/// A place for the file, made sure of beforehand, since GitHub shows a new App's key only once.
pub struct Slot {
    path: PathBuf,
    /// Only its owner can read it.
    draft: NamedTempFile,
}

impl Slot {
    pub fn reserve(path: &Path) -> Result<Self> {
        if path.symlink_metadata().is_ok() {
            bail!(
                "{} exists already, and setup overwrites nothing; for another App, name another \
                 file with --credentials",
                path.display()
            );
        }
        let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(".".as_ref());
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let made = builder.recursive(true).create(folder);
        let draft = made.and_then(|()| NamedTempFile::with_prefix_in(".credentials-", folder));
        let draft = draft.with_context(|| format!("cannot write in {}", folder.display()))?;
        Ok(Self { path: path.to_owned(), draft })
    }

    pub fn fill(self, saved: &Saved) -> Result<()> {
        let Self { path, mut draft } = self;
        let text = serde_json::to_string_pretty(saved)? + "\n";
        let written = draft.write_all(text.as_bytes()).and_then(|()| draft.as_file().sync_all());
        written.with_context(|| {
            format!("cannot write {}; delete the new App on GitHub and start again", path.display())
        })?;
        if let Err(refused) = draft.persist_noclobber(&path) {
            let (_, kept) = refused.file.keep()?;
            let (path, kept) = (path.display(), kept.display());
            bail!("cannot create {path}: {}; the credentials are in {kept}", refused.error);
        }
        Ok(())
    }
}

/// Whether users other than its owner and group may read it.
pub fn is_exposed(path: &Path) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let allows = |path: &Path, bit: u32| {
            path.metadata().is_ok_and(|it| it.permissions().mode() & bit != 0)
        };
        let Ok(path) = path.canonicalize() else { return false };
        allows(&path, 0o004) && path.parent().is_none_or(|folder| allows(folder, 0o001))
    }
    #[cfg(not(unix))]
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAVED: &str = "{\"github_api_url\": \"u\",\n\"app_id\": 7,\n\"private_key\": \"k\"}";

    #[test]
    fn a_file_saved_again_on_windows_is_read() {
        let marked = format!("\u{feff}{}", SAVED.replace('\n', "\r\n"));
        let wide: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [marked.as_bytes(), &wide] {
            assert_eq!(Saved::parse(bytes).map(|saved| saved.app_id), Ok(7));
        }
    }

    #[test]
    fn a_mistake_is_named_without_its_value() {
        let foreign = "line 1: not the JSON that `bowsprit setup` writes";
        for (text, expected) in [
            (String::new(), "line 1: it is empty"),
            ("-----BEGIN RSA PRIVATE KEY-----".into(), foreign),
            (SAVED.repeat(2), foreign),
            (SAVED.replace('7', "\"hunter2\""), "line 2: app_id: expected a whole number"),
            (SAVED.replace('}', ",}"), "line 3: not valid JSON at column 20: trailing comma"),
            (SAVED.replace("app_id", "id"), "line 1: missing field `app_id`"),
        ] {
            assert_eq!(Saved::parse(text.as_bytes()).err().unwrap().to_string(), expected);
        }
    }
}
