//! Unfolds a location, through its aliases and call sites, into a call stack, and builds new ones.

use std::fmt;

use rustc_hash::FxHashMap;

use super::syntax::spacing::normalised;
use super::syntax::{Place, unescape};
use crate::ir::{Context, Location, LocationRef, Module, OpRef, Quoted};
use crate::support::diag::{Code, Diagnostic, Position, Result, Source};
use crate::support::limits::{MAX_NESTING, recurse};

/// A position in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Frame {
    /// As the front end named it.
    pub file: String,
    /// Counting from 1.
    pub line: u32,
    /// Counting from 1, or 0 if none is given.
    pub column: u32,
    /// The name that wraps it, as in `"f"("a.c":1:2)`.
    pub name: Option<String>,
}

impl Frame {
    /// The position of an offset of the CIR file, where an op with no location is said to be.
    pub(crate) fn in_input(source: &Source<'_>, offset: u32) -> Self {
        let Position { line, column } = source.position(offset);
        Self {
            file: source.name().to_owned(),
            line: line as u32,
            column: column as u32,
            name: None,
        }
    }

    /// Its position as a location writes it.
    pub(crate) fn place(&self) -> String {
        file_place(&self.file, self.line, self.column)
    }
}

fn file_place(file: &str, line: u32, column: u32) -> String {
    format!("{}:{line}:{column}", Quoted(file.as_bytes()))
}

impl<'m> LocationRef<'m> {
    /// The call stack that it describes, innermost first, without the frames that have no position.
    /// A fused location counts as its first part that has one.
    pub fn frames(self) -> Vec<Frame> {
        let mut found = Vec::new();
        Unfolding::new(self.context).frames(Place::read(self.text()), &mut found);
        found
    }

    /// The text of each frame, innermost first, or none if it is absent. Aliases are written out:
    /// MLIR lets a location use one that is defined later only as its whole text.
    pub(crate) fn call_stack(self) -> Vec<String> {
        let (mut unfolding, mut places) = (Unfolding::new(self.context), Vec::new());
        if !self.is_absent() {
            unfolding.stack(Place::read(self.text()), &mut places);
        }
        let spelt = |place| {
            let mut text = String::new();
            unfolding.spell(place, &mut text);
            text
        };
        places.into_iter().map(spelt).collect()
    }

    /// This location once its op is inlined through calls with this stack.
    pub(crate) fn called_from(self, callers: &[String]) -> Result<Location> {
        let mut stack = self.call_stack();
        if stack.is_empty() && !callers.is_empty() {
            stack.push("unknown".into());
        }
        let all: Vec<_> = stack.iter().chain(callers).collect();
        match all.len() {
            0 => Ok(Location::default()),
            1..MAX_NESTING => Ok(self.context.built_location(&chain(&all))),
            _ => Err(Diagnostic::too_deep(self.id().written().unwrap_or_default(), "call sites")),
        }
    }
}

/// As `loc(...)`, with no alias, and its call sites in one flat chain.
impl fmt::Display for LocationRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&chain(&self.call_stack()))
    }
}

impl fmt::Debug for LocationRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Context {
    /// A position in a source file. Lines and columns count from 1.
    pub fn file_location(&self, file: &str, line: u32, column: u32) -> Location {
        self.built_location(&format!("loc({})", file_place(file, line, column)))
    }

    /// The location of an op at `callee` that is inlined through a call at `caller`: the frames of
    /// both in one flat chain. It fails if that would be too deep to read again.
    pub fn call_site(&self, callee: Location, caller: Location) -> Result<Location> {
        self.location(callee).called_from(&self.location(caller).call_stack())
    }
}

/// `loc(callsite(A at callsite(B at C)))`
pub fn chain(frames: &[impl AsRef<str>]) -> String {
    let Some((outermost, inner)) = frames.split_last() else { return "loc(unknown)".to_owned() };
    let mut text = "loc(".to_owned();
    text.extend(inner.iter().flat_map(|frame| ["callsite(", frame.as_ref(), " at "]));
    text + outermost.as_ref() + &")".repeat(frames.len())
}

struct Unfolding<'m> {
    context: &'m Context,
    /// Aliases can double a location at each step. Past this many, the rest is unknown, which
    /// [`require_short_locations`] rules out where it would matter.
    aliases_left: usize,
}

impl<'m> Unfolding<'m> {
    fn new(context: &'m Context) -> Self {
        Self { context, aliases_left: 4 * MAX_NESTING }
    }

    /// Never an alias.
    fn resolve(&mut self, mut place: Place<'m>) -> Place<'m> {
        while let Place::Alias(name) = place {
            let Some(left) = self.aliases_left.checked_sub(1) else { return Place::Unknown };
            self.aliases_left = left;
            place = Place::read(self.context.location_alias(name).text());
        }
        place
    }

    /// Adds the places of a call stack, innermost first, however its call sites nest.
    fn stack(&mut self, place: Place<'m>, found: &mut Vec<Place<'m>>) {
        let mut pending = vec![place];
        while let Some(place) = pending.pop() {
            match self.resolve(place) {
                Place::CallSite(both) => pending.extend(both.into_iter().rev()),
                other => found.push(other),
            }
        }
    }

    fn frames(&mut self, place: Place<'m>, found: &mut Vec<Frame>) {
        let mut places = Vec::new();
        self.stack(place, &mut places);
        for place in places {
            let before = found.len();
            match place {
                Place::File { file, line, column, .. } => {
                    found.push(Frame { file: unquoted(file), line, column, name: None })
                }
                Place::Named(name, Some(inner)) => {
                    recurse(|| self.frames(*inner, found));
                    if let Some(frame) = found.get_mut(before) {
                        frame.name.get_or_insert_with(|| unquoted(name));
                    }
                }
                Place::Fused(_, parts) => {
                    for part in parts {
                        if found.len() == before {
                            recurse(|| self.frames(part, found));
                        }
                    }
                }
                _ => {}
            }
        }
    }

    fn spell(&mut self, place: Place<'m>, out: &mut String) {
        let (open, parts, separator, close): ([&str; 3], Vec<_>, _, _) = match self.resolve(place) {
            Place::Unknown | Place::Alias(_) => return out.push_str("unknown"),
            Place::File { text, .. } => return out.push_str(&normalised(text)),
            Place::Named(name, None) => return out.push_str(name),
            Place::Named(name, Some(inner)) => ([name, "", "("], vec![*inner], "", ")"),
            Place::CallSite(both) => (["callsite", "", "("], Vec::from(*both), " at ", ")"),
            Place::Fused(metadata, parts) => (["fused", metadata, "["], parts, ", ", "]"),
        };
        out.extend([open[0], &normalised(open[1]), open[2]]);
        for (index, part) in parts.into_iter().enumerate() {
            out.push_str(if index > 0 { separator } else { "" });
            recurse(|| self.spell(part, out));
        }
        out.push_str(close);
    }
}

fn unquoted(literal: &str) -> String {
    unescape(literal).map_or(literal.into(), |it| String::from_utf8_lossy(&it).into_owned())
}

/// For what has to write each call stack out. In a chain of `callsite` aliases, the stacks are
/// quadratic in the input or worse.
pub fn require_short_locations(module: &Module, help: &str) -> Result<()> {
    if memchr::memmem::find(module.source().as_bytes(), b"callsite").is_none() {
        return Ok(());
    }
    let mut counts = FxHashMap::default();
    let mut locations = module.items().flat_map(OpRef::walk).map(OpRef::location);
    let Some(span) = locations.find_map(|location| {
        let span = location.id().written()?;
        count_aliases(location, MAX_NESTING, &mut counts).is_none().then_some(span)
    }) else {
        return Ok(());
    };
    let message = format!("this location takes more than {MAX_NESTING} aliases to write out");
    Err(Diagnostic::new(Code::TooDeep, span, message).with_help(help))
}

/// `None` if there are more than `most`. `counts` remembers the answer for each alias.
fn count_aliases<'m>(
    location: LocationRef<'m>,
    most: usize,
    counts: &mut FxHashMap<&'m str, usize>,
) -> Option<usize> {
    Place::read(location.text()).aliases().into_iter().try_fold(0, |sum, name| {
        let count = match counts.get(name) {
            Some(count) => *count,
            None => {
                let (inner, left) = (location.context.location_alias(name), most - sum);
                1 + recurse(|| count_aliases(inner, left.checked_sub(1)?, counts))?
            }
        };
        counts.insert(name, count);
        Some(sum + count).filter(|sum| *sum <= most)
    })
}
