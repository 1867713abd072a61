//! The exit status.

/// How a run ended. The worst status of any input is the run's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    #[default]
    Fine = 0,
    /// The input has errors, or cannot be lowered.
    Refused = 1,
    /// Wrong usage, or a file that cannot be read or written.
    Trouble = 2,
}
