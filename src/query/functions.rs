//! A function's name in the source, from its symbol.

use std::cell::OnceCell;

use cpp_demangle::{DemangleOptions, Symbol};

use super::columns::Start;
use super::names::is_short_for;

/// A symbol can refer back to its own parts, and so stand for an exponentially long name.
const LONGEST: usize = 8192;

#[derive(Default)]
pub struct FunctionName {
    pub symbol: String,
    demangled: OnceCell<Option<String>>,
    /// Its name in debug info, for a symbol that is mangled in some other way than Itanium's.
    pub described: Option<String>,
}

fn demangle(symbol: &str, options: DemangleOptions) -> Option<String> {
    let mangled = symbol.trim_start_matches('\x01');
    let parsed = mangled.starts_with("_Z").then(|| Symbol::new(mangled).ok())??;
    let mut name = Start::new(LONGEST);
    parsed.structured_demangle(&mut name, &options).ok().map(|()| name.text)
}

impl FunctionName {
    pub fn new(symbol: String) -> Self {
        Self { symbol, demangled: OnceCell::new(), described: None }
    }

    /// `None` if the symbol is not mangled.
    pub fn demangled(&self) -> Option<&str> {
        let demangled =
            self.demangled.get_or_init(|| demangle(&self.symbol, DemangleOptions::new()));
        demangled.as_deref().or(self.described.as_deref())
    }

    /// Whether `name` is the symbol, or the name in the source, with or without its parameters
    /// and scopes.
    pub fn is(&self, name: &str) -> bool {
        let bare = || demangle(&self.symbol, DemangleOptions::new().no_params().no_return_type());
        self.symbol == name.strip_prefix('@').unwrap_or(name)
            || self.demangled().is_some_and(|whole| {
                is_short_for(name, whole) || bare().is_some_and(|bare| is_short_for(name, &bare))
            })
    }
}
