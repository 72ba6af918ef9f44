//! Model names, efforts, and their order.

mod assignment;
mod catalogue;
mod effort;
mod name;
mod order;
mod written;

pub(crate) use assignment::{Assignment, MAX_FALLBACKS, Models};
pub(crate) use effort::Effort;
pub(crate) use order::{Ranking, Verdict};
pub(crate) use written::Model;

#[cfg(test)]
mod tests;
