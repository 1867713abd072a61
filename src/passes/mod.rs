//! Transformations of a module.

pub mod inline;
