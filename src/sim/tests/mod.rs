//! The simulator, tested over HTTP.
