//! The service's log. A thread of its own writes it, so that a full disk, a closed pipe or a
//! reader that has stalled costs lines and nothing else.

use std::io::IsTerminal;
use std::sync::mpsc;
use std::time::Duration;

use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::EnvFilter;

/// While this many wait to be written, new ones are dropped.
const QUEUED_LINES: usize = 8192;
const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

/// Writes the last lines when dropped.
pub struct Log(Option<WorkerGuard>);

impl Log {
    /// Lines for a person at a terminal, JSON for everything else.
    pub fn start(filter: EnvFilter) -> Self {
        let queue = NonBlockingBuilder::default().lossy(true).buffered_lines_limit(QUEUED_LINES);
        let (writer, guard) = queue.finish(std::io::stderr());
        let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(writer);
        match std::io::stderr().is_terminal() {
            true => logs.init(),
            false => logs.json().flatten_event(true).with_span_list(false).init(),
        }
        Self(Some(guard))
    }
}

impl Drop for Log {
    /// The guard complains of a full queue on standard output, which may be the same stalled pipe.
    fn drop(&mut self) {
        let (guard, (flushing, flushed)) = (self.0.take(), mpsc::channel::<()>());
        std::thread::spawn(move || drop((guard, flushing)));
        let _ = flushed.recv_timeout(FLUSH_TIMEOUT);
    }
}
