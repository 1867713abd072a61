//! What each `#name = loc(...)` stands for.

use rustc_hash::FxHashMap;

use crate::support::diag::Span;

/// The text of each alias's `loc(...)`.
#[derive(Clone, Default)]
pub struct LocationAliases {
    /// Those of `#loc`, `#loc1` and so on, as MLIR names them, by number. Empty where undefined.
    numbered: Vec<Span>,
    /// A number past this counts as a name, so that the table above stays small.
    most: usize,
    named: FxHashMap<Box<str>, Span>,
}

impl LocationAliases {
    pub fn new(source: &str) -> Self {
        Self { most: source.len() / "#loc1 = loc(unknown)".len(), ..Self::default() }
    }

    /// The number in a name that is as MLIR gives them, unless it is too high for a table.
    pub fn number(&self, name: &str) -> Option<usize> {
        let digits =
            name.strip_prefix("#loc").filter(|it| !it.starts_with('0') && it.len() < 10)?;
        let add =
            |sum, digit: u8| digit.is_ascii_digit().then(|| 10 * sum + usize::from(digit - b'0'));
        digits.bytes().try_fold(0, add).filter(|number| *number <= self.most)
    }

    /// No fewer than there are, and at most about twice as many.
    pub fn room(&self) -> usize {
        self.numbered.len() + self.named.len()
    }

    /// Gives the earlier definition, if there is one.
    pub fn insert(&mut self, name: &str, location: Span) -> Option<Span> {
        let Some(number) = self.number(name) else {
            return self.named.insert(name.into(), location);
        };
        if number >= self.numbered.len() {
            self.numbered.resize(2 * number + 1, Span::default());
        }
        Some(std::mem::replace(&mut self.numbered[number], location)).filter(|it| !it.is_empty())
    }

    pub fn get(&self, name: &str) -> Option<Span> {
        match self.number(name) {
            Some(number) => self.numbered.get(number).filter(|it| !it.is_empty()),
            None => self.named.get(name),
        }
        .copied()
    }
}
