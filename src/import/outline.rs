//! The pest wrapper, and the one pass over a whole file, which finds where its entities are.

use pest::Parser;
use pest::iterators::{Pair, Pairs};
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

/// What a line that starts in the first column introduces. LLVM indents instructions.
enum Entity<'s> {
    /// `!12 = `
    Node(&'s str),
    /// `%name`, and what follows its `= type`.
    Type(&'s str, &'s str),
    Define,
    FunctionEnd,
    Declare,
    Global,
    Triple,
    DataLayout,
}

impl<'s> Entity<'s> {
    fn of(line: &'s str) -> Option<Self> {
        let after = |text: &'s str, word| {
            Some(text.trim_ascii_start().strip_prefix(word)?.trim_ascii_start())
        };
        Some(match line.as_bytes().first()? {
            b'!' => {
                let rest = line[1..].trim_start_matches(|it: char| it.is_ascii_digit());
                let node = after(rest, "=").filter(|_| rest.len() + 1 < line.len())?;
                Self::Node(&line[..line.len() - after(node, "distinct").unwrap_or(node).len()])
            }
            b'%' => {
                let name = leading_name(line)?;
                Self::Type(name, after(after(&line[name.len()..], "=")?, "type")?)
            }
            b'@' => Self::Global,
            b'}' => Self::FunctionEnd,
            b' ' => return None,
            _ if line.starts_with("define ") => Self::Define,
            _ if line.starts_with("declare ") => Self::Declare,
            _ if line.starts_with("target triple") => Self::Triple,
            _ if line.starts_with("target datalayout") => Self::DataLayout,
            _ => return None,
        })
    }
}

/// The `%name` or `@name` that a line starts with.
fn leading_name(line: &str) -> Option<&str> {
    let end = match line.get(1..)?.strip_prefix('"') {
        Some(rest) => rest.find('"')? + 3,
        None => line.find([' ', '\t', '='])?,
    };
    Some(&line[..end])
}

/// The lines of a text, without their line feeds.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

impl<'s> Outline<'s> {
    pub fn read(source: &'s str) -> Result<Self> {
        let text = source.strip_prefix('\u{feff}').unwrap_or(source);
        let mut entities =
            lines(text).filter_map(|line| Some((Entity::of(line)?, line))).peekable();
        let mut outline = Self { source, ..Self::default() };
        let range = |part| span_in(source, part).range();
        while let Some((entity, line)) = entities.next() {
            match entity {
                Entity::Node(head) => outline.node_heads.push(span_in(source, head)),
                Entity::Define if !line.trim_end().ends_with('}') => {
                    let Some((Entity::FunctionEnd, end)) = entities.next() else {
                        return Err(unclosed(source, line));
                    };
                    let body = Some(&source[range(line).end..range(end).start]);
                    outline.functions.push(Function { header: line, body });
                }
                Entity::Declare => outline.functions.push(Function { header: line, body: None }),
                Entity::Global => outline.globals.push(line),
                Entity::Type(name, body) => {
                    // To word an error pest goes through all that it was given.
                    let end = entities.peek().map_or(source.len(), |next| range(next.1).start);
                    outline.struct_types.insert(name, &source[range(body).start..end]);
                }
                Entity::Triple => outline.triple = line.split('"').nth(1),
                Entity::DataLayout => outline.data_layout = line.split('"').nth(1),
                Entity::Define | Entity::FunctionEnd => {}
            }
        }
        Ok(outline)
    }
}

fn unclosed(source: &str, header: &str) -> Diagnostic {
    Diagnostic::new(Code::Syntax, span_in(source, header), "expected `}` to end this function")
        .with_help("the file may have been cut short")
}

/// The end of a global's line, which has its alignment and attachments. Its initialiser may run to
/// megabytes, and nothing in it matters here.
pub fn global_tail(line: &str) -> &str {
    const LONGEST: usize = 512;
    if line.len() <= LONGEST {
        return line;
    }
    let tail = &line[line.ceil_char_boundary(line.len() - LONGEST)..];
    tail.rsplit(['"', ']', '}']).next().unwrap_or(tail)
}

/// A global or function, from the line that introduces it.
pub struct Symbol<'s> {
    /// With its `@`.
    pub name: &'s str,
    /// Its `!dbg` attachments.
    pub debug: Vec<&'s str>,
    /// No other file can name it.
    pub is_private: bool,
}

impl<'s> Symbol<'s> {
    /// From the line that starts or declares a function.
    pub fn read(line: &'s str) -> Option<Self> {
        let parts = read_parts(Rule::symbol, line)?;
        let name = parts.clone().find(|it| it.as_rule() == Rule::named_global)?.as_str();
        Some(Self::new(name, line.strip_prefix("define").unwrap_or(line), parts))
    }

    pub fn read_global(line: &'s str) -> Option<Self> {
        let name = leading_name(line)?;
        let rest = &line[name.len()..];
        Some(Self::new(name, rest, read_parts(Rule::attachments, global_tail(rest))?))
    }

    /// `words` start with the linkage.
    fn new(name: &'s str, words: &str, parts: Pairs<'s, Rule>) -> Self {
        let debug = parts.filter(|it| it.as_rule() == Rule::dbg).map(|it| it.as_str()).collect();
        let words = words.trim_start_matches([' ', '\t', '=']);
        Self {
            name,
            debug,
            is_private: words.starts_with("internal ") || words.starts_with("private "),
        }
    }
}
