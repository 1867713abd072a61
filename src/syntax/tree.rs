//! pest's output as a flat tree. Unlike pest's own pairs it can move between threads.

use std::borrow::Cow;

use pest::{Parser, Token};

use crate::diag::{Code, Diagnostic, Result, Span};
use crate::limits::MAX_NESTING;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/cir.pest"]
pub(super) struct Grammar;

/// What one rule made of one stretch of the input.
pub struct Tree<'s> {
    text: &'s str,
    /// Where `text` starts in the input.
    offset: u32,
    /// In preorder.
    nodes: Vec<Entry>,
    /// By their places in the input. The rule saw spaces there.
    pub comments: Vec<Span>,
}

struct Entry {
    rule: Rule,
    span: Span,
    /// The index just past its last descendant.
    end: u32,
}

#[derive(Clone, Copy)]
pub struct Node<'t, 's> {
    tree: &'t Tree<'s>,
    index: usize,
}

/// A slice may open regions up to the limit and then hold an attribute and a type that each nest
/// up to it. The exact limits are checked later; this one only keeps pest on its stack.
const MAX_BRACKETS: usize = 4 * MAX_NESTING;
const STACK_PER_BRACKET: usize = if cfg!(debug_assertions) { 24 << 10 } else { 4 << 10 };

impl<'s> Tree<'s> {
    pub fn parse(rule: Rule, text: &'s str, offset: u32) -> Result<Self> {
        let (code, comments) = without_comments(text, offset);
        let stack = (bracket_depth(&code, offset)? + 16) * STACK_PER_BRACKET;
        let parsed = stacker::maybe_grow(stack, stack, || Grammar::parse(rule, &code));
        let whole = Span::new(0, text.len()).shifted(offset);
        let pairs = parsed.map_err(|_| Diagnostic::new(Code::Syntax, whole, "malformed text"))?;

        let tokens = pairs.tokens();
        let mut nodes: Vec<Entry> = Vec::with_capacity(tokens.len() / 2);
        // Until a node is closed, its `end` links to its parent.
        let mut open = 0;
        for token in tokens {
            match token {
                Token::Start { rule, pos } => {
                    nodes.push(Entry { rule, span: Span::new(pos.pos(), 0), end: open });
                    open = nodes.len() as u32 - 1;
                }
                Token::End { pos, .. } => {
                    let end = nodes.len() as u32;
                    let node = &mut nodes[open as usize];
                    node.span.end = pos.pos() as u32;
                    open = std::mem::replace(&mut node.end, end);
                }
            }
        }
        Ok(Self { text, offset, nodes, comments })
    }

    pub fn offset(&self) -> u32 {
        self.offset
    }

    pub fn root(&self) -> Node<'_, 's> {
        Node { tree: self, index: 0 }
    }

    /// Every node, each before its children.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_, 's>> {
        (0..self.nodes.len()).map(|index| Node { tree: self, index })
    }
}

/// `text` with spaces for its comments, and where they were.
fn without_comments(text: &str, offset: u32) -> (Cow<'_, str>, Vec<Span>) {
    let (mut code, mut comments) = (Cow::Borrowed(text), Vec::new());
    if memchr::memchr(b'/', text.as_bytes()).is_some() && text.contains("//") {
        let found =
            Grammar::parse(Rule::comments, text).expect("any text has some comments or none");
        for comment in found.flatten().filter(|pair| pair.as_rule() == Rule::found_comment) {
            let (start, end) = (comment.as_span().start(), comment.as_span().end());
            code.to_mut().replace_range(start..end, &" ".repeat(end - start));
            comments
                .push(Span::new(start, start + comment.as_str().trim_end().len()).shifted(offset));
        }
    }
    (code, comments)
}

/// How deep pest may have to recurse. Short text is not worth scanning.
fn bracket_depth(text: &str, offset: u32) -> Result<usize> {
    const SHORT: usize = 160;
    if text.len() <= SHORT {
        return Ok(text.len() / 4);
    }
    let (mut depth, mut deepest) = (0usize, 0);
    let mut bytes = text.bytes().enumerate().peekable();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'<' | b'(' | b'[' | b'{' if depth == MAX_BRACKETS => {
                return Err(Diagnostic::too_deep(
                    Span::new(at, at + 1).shifted(offset),
                    "brackets",
                ));
            }
            b'<' | b'(' | b'[' | b'{' => {
                depth += 1;
                deepest = deepest.max(depth);
            }
            b'>' | b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            b'-' => drop(bytes.next_if(|(_, next)| *next == b'>')),
            b'"' => {
                while let Some((_, b'\\')) =
                    bytes.find(|(_, it)| matches!(it, b'"' | b'\\' | b'\n'))
                {
                    bytes.next();
                }
            }
            _ => {}
        }
    }
    Ok(deepest)
}

impl<'t, 's> Node<'t, 's> {
    fn entry(self) -> &'t Entry {
        &self.tree.nodes[self.index]
    }

    pub fn rule(self) -> Rule {
        self.entry().rule
    }

    pub fn text(self) -> &'s str {
        &self.tree.text[self.entry().span.range()]
    }

    /// Its place in the input.
    pub fn span(self) -> Span {
        self.entry().span.shifted(self.tree.offset)
    }

    pub fn children(self) -> Siblings<'t, 's> {
        Siblings { tree: self.tree, next: self.index + 1, end: self.entry().end as usize }
    }

    /// A child that the grammar always gives this rule.
    pub fn child(self, position: usize) -> Self {
        self.children().nth(position).expect("the grammar requires this child")
    }

    pub fn find(self, rule: Rule) -> Option<Self> {
        self.children().find(|child| child.rule() == rule)
    }

    /// How many levels of nodes lie below this one.
    pub fn height(self) -> usize {
        let mut open_ends: Vec<u32> = Vec::new();
        let depths = self.descendants().map(|node| {
            while open_ends.pop_if(|end| *end as usize <= node.index).is_some() {}
            open_ends.push(node.entry().end);
            open_ends.len()
        });
        depths.max().unwrap_or(0)
    }

    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index + 1..self.entry().end as usize).map(move |index| Self { index, ..self })
    }
}

#[derive(Clone)]
pub struct Siblings<'t, 's> {
    tree: &'t Tree<'s>,
    next: usize,
    end: usize,
}

impl<'t, 's> Iterator for Siblings<'t, 's> {
    type Item = Node<'t, 's>;

    fn next(&mut self) -> Option<Self::Item> {
        let node = (self.next < self.end).then_some(Node { tree: self.tree, index: self.next })?;
        self.next = node.entry().end as usize;
        Some(node)
    }
}

/// The bytes that a string literal, with its quotes, stands for. `None` if an escape is malformed.
pub fn unescape(literal: &str) -> Option<Cow<'_, [u8]>> {
    let inside = &literal.as_bytes()[1..literal.len() - 1];
    if !inside.contains(&b'\\') {
        return Some(Cow::Borrowed(inside));
    }
    let hex = |digit: u8| char::from(digit).to_digit(16).map(|value| value as u8);
    let mut bytes = Vec::with_capacity(inside.len());
    let mut rest = inside.iter().copied();
    while let Some(byte) = rest.next() {
        bytes.push(match byte {
            b'\\' => match rest.next()? {
                b'n' => b'\n',
                b't' => b'\t',
                escaped @ (b'\\' | b'"') => escaped,
                high => hex(high)? << 4 | hex(rest.next()?)?,
            },
            plain => plain,
        });
    }
    Some(Cow::Owned(bytes))
}
