//! The pest wrapper, and the one pass over a whole file, which finds where its entities are.

use pest::Parser;
use pest::iterators::{Pair, Pairs};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::support::diag::{Code, Diagnostic, Result, Span};
use crate::text::syntax::unescape;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/llvm.pest"]
struct Grammar;

/// `None` if `text` does not start with what `rule` reads.
pub fn read(rule: Rule, text: &str) -> Option<Pairs<'_, Rule>> {
    // pest gives up when the stack runs low, which must not depend on the calling thread.
    const ROOMY_STACK: usize = 64 << 20;
    let attempt = || Grammar::parse(rule, text).ok();
    attempt().or_else(|| stacker::grow(ROOMY_STACK, attempt))
}

/// The children of what an atomic `rule` reads.
pub fn read_parts(rule: Rule, text: &str) -> Option<Pairs<'_, Rule>> {
    read(rule, text)?.next().map(Pair::into_inner)
}

/// A name or string as the source had it: without quotes or escapes.
pub fn unquote(text: &str) -> String {
    let is_quoted = text.len() >= 2 && text.starts_with('"') && text.ends_with('"');
    match is_quoted.then(|| unescape(text)).flatten() {
        Some(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        None => text.to_owned(),
    }
}

/// Where `part`, a slice of `source`, lies in it.
pub fn span_in(source: &str, part: &str) -> Span {
    let start = part.as_ptr().addr() - source.as_ptr().addr();
    Span::new(start, start + part.len())
}

/// The text from each named type's body to the next entity, by its `%name`.
pub type StructBodies<'s> = FxHashMap<&'s str, &'s str>;

pub struct Function<'s> {
    pub header: &'s str,
    /// `None` for a declaration.
    pub body: Option<&'s str>,
}

#[derive(Default)]
pub struct Outline<'s> {
    pub source: &'s str,
    pub triple: Option<&'s str>,
    pub data_layout: Option<&'s str>,
    /// Each `!12 = `, which the node follows.
    pub node_heads: Vec<Span>,
    pub struct_types: StructBodies<'s>,
    /// The line of each global.
    pub globals: Vec<&'s str>,
    pub functions: Vec<Function<'s>>,
}

impl<'s> Outline<'s> {
    pub fn read(source: &'s str) -> Result<Self> {
        let entities = |chunk: &'s str| -> Vec<(Rule, &'s str)> {
            let parts = read_parts(Rule::outline, chunk).expect("the outline accepts any text");
            parts.map(|entity| (entity.as_rule(), entity.as_str())).collect()
        };
        let text = source.strip_prefix('\u{feff}').unwrap_or(source);
        let chunks: Vec<_> = chunks(text).into_par_iter().map(entities).collect();

        let mut outline = Self { source, ..Self::default() };
        let mut open: Option<&str> = None;
        let mut entities = chunks.into_iter().flatten().peekable();
        while let Some((rule, text)) = entities.next() {
            let span = span_in(source, text);
            if let Some(header) = open.take() {
                match rule {
                    Rule::function_end => {
                        let body = &source[span_in(source, header).range().end..span.range().start];
                        outline.functions.push(Function { header, body: Some(body) });
                        continue;
                    }
                    _ => return Err(unclosed(source, header)),
                }
            }
            match rule {
                Rule::node_head => outline.node_heads.push(span),
                Rule::define => open = Some(text).filter(|text| !text.trim_end().ends_with('}')),
                Rule::declare => outline.functions.push(Function { header: text, body: None }),
                Rule::global_line => outline.globals.push(text),
                Rule::type_head => {
                    let name = text.rsplit_once('=').map_or(text, |(name, _)| name.trim_end());
                    // To word an error pest goes through all that it was given.
                    let end = entities
                        .peek()
                        .map_or(source.len(), |next| span_in(source, next.1).range().start);
                    outline.struct_types.insert(name, &source[span.range().end..end]);
                }
                Rule::triple => outline.triple = text.split('"').nth(1),
                Rule::data_layout => outline.data_layout = text.split('"').nth(1),
                _ => {}
            }
        }
        open.map_or(Ok(outline), |header| Err(unclosed(source, header)))
    }
}

fn unclosed(source: &str, header: &str) -> Diagnostic {
    Diagnostic::new(Code::Syntax, span_in(source, header), "expected `}` to end this function")
        .with_help("the file may have been cut short")
}

/// Pieces that end with a line, small enough for pest's tokens to stay in the cache.
fn chunks(mut text: &str) -> Vec<&str> {
    const SIZE: usize = 48 << 10;
    let mut chunks = Vec::new();
    while let Some(end) = text.as_bytes().get(SIZE..).and_then(|it| memchr::memchr(b'\n', it)) {
        let chunk;
        (chunk, text) = text.split_at(SIZE + end + 1);
        chunks.push(chunk);
    }
    chunks.push(text);
    chunks
}

/// A global or function, from the line that introduces it.
pub struct Symbol<'s> {
    /// With its `@`.
    pub name: &'s str,
    /// Its `!dbg` attachments.
    pub debug: Vec<&'s str>,
}

impl<'s> Symbol<'s> {
    pub fn read(line: &'s str) -> Option<Self> {
        let parts = read_parts(Rule::symbol, line)?;
        let texts =
            |rule| parts.clone().filter(move |it| it.as_rule() == rule).map(|it| it.as_str());
        Some(Self { name: texts(Rule::named_global).next()?, debug: texts(Rule::dbg).collect() })
    }
}
