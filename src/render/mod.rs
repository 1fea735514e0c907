//! Every comment and page, from templates that an operator can override.

mod comments;
mod escape;
mod pages;
mod templates;
#[cfg(test)]
mod tests;

pub use templates::{Override, Templates};
