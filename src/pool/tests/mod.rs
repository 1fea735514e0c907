//! The pool's decision against a paper GitHub, where a tree is the list of heads in it.

mod bed;
mod landing;
mod loads;
mod results;
mod search;
mod workflows;
