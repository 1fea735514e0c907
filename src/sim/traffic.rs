//! Records traffic as JSON lines, for `.ci/schemas` to hold to GitHub's published schemas.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde_json::Value;

const DIRECTORY_VARIABLE: &str = "BOWSPRIT_SIM_TRAFFIC";

pub struct Traffic(Option<File>);

impl Traffic {
    pub fn from_environment() -> io::Result<Self> {
        let Some(directory) = std::env::var_os(DIRECTORY_VARIABLE).filter(|it| !it.is_empty())
        else {
            return Ok(Self(None));
        };
        fs::create_dir_all(&directory)?;
        let name = format!("{}-{:016x}.jsonl", std::process::id(), fastrand::u64(..));
        Ok(Self(Some(File::create_new(Path::new(&directory).join(name))?)))
    }

    pub fn record(&mut self, entry: impl FnOnce() -> Value) {
        if let Some(file) = &mut self.0
            && let Err(error) = file.write_all(format!("{}\n", entry()).as_bytes())
        {
            tracing::warn!(%error, "cannot record the simulator's traffic");
            self.stop();
        }
    }

    pub fn stop(&mut self) {
        self.0 = None;
    }
}
