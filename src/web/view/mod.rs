//! Turns stored state into what pages and the API show. No I/O.

mod checks;
pub mod insights;
mod pool;
mod row;
mod timeline;
mod tree;

pub use checks::checks;
pub use pool::pools;
pub use row::row;
pub use timeline::{plain_text, timeline};
pub use tree::tree;
