//! The one pass over a whole file, which finds where its entities are.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use rustc_hash::FxHashMap;

use super::cutter::{attachments, from_each, leading_name, lines, span_in};
use super::metadata::NodeDefinition;
use crate::support::diag::{Code, Diagnostic, Result};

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
    pub struct_types: StructBodies<'s>,
    /// The line of each global.
    pub globals: Vec<&'s str>,
    pub functions: Vec<Function<'s>>,
}

/// What a line that starts in the first column introduces. LLVM indents instructions.
enum Entity<'s> {
    Node(NodeDefinition),
    /// `%name`, and what follows its `= type`.
    Type(&'s str, &'s str),
    Define,
    Declare,
    Global,
    Triple,
    DataLayout,
}

impl<'s> Entity<'s> {
    fn of(source: &str, line: &'s str) -> Option<Self> {
        let after = |text: &'s str, word| {
            Some(text.trim_ascii_start().strip_prefix(word)?.trim_ascii_start())
        };
        Some(match line.as_bytes().first()? {
            b'!' => Self::Node(NodeDefinition::read(source, line)?),
            b'%' => {
                let name = leading_name(line)?;
                Self::Type(name, after(after(&line[name.len()..], "=")?, "type")?)
            }
            b'@' => Self::Global,
            b' ' => return None,
            _ if line.starts_with("define ") => Self::Define,
            _ if line.starts_with("declare ") => Self::Declare,
            _ if line.starts_with("target triple") => Self::Triple,
            _ if line.starts_with("target datalayout") => Self::DataLayout,
            _ => return None,
        })
    }
}

impl<'s> Outline<'s> {
    /// Also gives the file's metadata nodes, in the order of the text.
    pub fn read(source: &'s str) -> Result<(Self, Vec<NodeDefinition>)> {
        let (mut outline, mut nodes) = (Self { source, ..Self::default() }, Vec::new());
        let mut rest = source.strip_prefix('\u{feff}').unwrap_or(source);
        let start_of = |part| span_in(source, part).range().start;
        let mut last_type = None;
        while !rest.is_empty() {
            let line = lines(rest).next().unwrap_or(rest);
            rest = &rest[line.len()..];
            if let Some(entity) = Entity::of(source, line) {
                // To word an error pest goes through all that it was given.
                if let Some((name, body)) = last_type.take() {
                    outline.struct_types.insert(name, &source[body..start_of(line)]);
                }
                match entity {
                    Entity::Node(node) => nodes.push(node),
                    Entity::Define if line.trim_end().ends_with('}') => {}
                    Entity::Define => {
                        let body = function_body(rest).ok_or_else(|| unclosed(source, line))?;
                        outline.functions.push(Function { header: line, body: Some(body) });
                        rest = &rest[body.len()..];
                    }
                    Entity::Declare => {
                        outline.functions.push(Function { header: line, body: None })
                    }
                    Entity::Global => outline.globals.push(line),
                    Entity::Type(name, body) => last_type = Some((name, start_of(body))),
                    Entity::Triple => outline.triple = line.split('"').nth(1),
                    Entity::DataLayout => outline.data_layout = line.split('"').nth(1),
                }
            }
            rest = rest.strip_prefix('\n').unwrap_or(rest);
        }
        outline.struct_types.extend(last_type.map(|(name, body)| (name, &source[body..])));
        Ok((outline, nodes))
    }
}

/// A text up to the `}` that starts a line. `None` if there is none before the next function.
fn function_body(text: &str) -> Option<&str> {
    static FINDERS: LazyLock<[Finder; 2]> = LazyLock::new(|| ["\n}", "\ndefine "].map(Finder::new));
    let [end, next_function] = &*FINDERS;
    let body = &text[..=end.find(text.as_bytes())?];
    next_function.find(body.as_bytes()).is_none().then_some(body)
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
        let name = leading_name(from_each(b'@', line).next()?)?;
        Some(Self::new(name, line.strip_prefix("define").unwrap_or(line), line))
    }

    pub fn read_global(line: &'s str) -> Option<Self> {
        let name = leading_name(line)?;
        let rest = &line[name.len()..];
        Some(Self::new(name, rest, global_tail(rest)))
    }

    /// `words` start with the linkage, and `attached` has the attachments.
    fn new(name: &'s str, words: &str, attached: &'s str) -> Self {
        let debug = attachments(attached, "!dbg ").collect();
        let words = words.trim_start_matches([' ', '\t', '=']);
        Self {
            name,
            debug,
            is_private: words.starts_with("internal ") || words.starts_with("private "),
        }
    }
}
