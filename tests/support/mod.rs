//! What both test binaries use.

pub mod eras;
pub mod fixtures;
pub mod lowering;
#[cfg(unix)]
pub mod manual;
pub mod mutate;
pub mod passes;
pub mod record_graphs;

/// How much a generator makes: what the variable says, else a quick amount.
pub fn size_from_env<N: std::str::FromStr>(variable: &str, quick: N) -> N {
    let Ok(text) = std::env::var(variable) else { return quick };
    text.parse().unwrap_or_else(|_| panic!("{variable} is not a number"))
}

/// Each number that follows `prefix`.
pub fn numbers_after<'t>(text: &'t str, prefix: &'t str) -> impl Iterator<Item = u64> + 't {
    let digits = |rest: &str| rest.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok();
    text.split(prefix).skip(1).filter_map(digits)
}
