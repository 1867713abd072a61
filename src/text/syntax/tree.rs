//! pest's output as a flat tree. Unlike pest's own pairs it can move between threads.

use std::borrow::Cow;

use pest::iterators::Tokens;
use pest::{Parser, Token};

use super::brackets::bracket_depth;
use super::comments::without_comments;
use super::grammar::{Grammar, Rule};
use super::tables::{RUN_BYTES, commas, integers, without_runs};
use crate::support::diag::{Code, Diagnostic, Result, Span};

/// What the grammar made of some stretches of the input. Each stretch is a root.
pub struct Tree<'s> {
    source: &'s str,
    /// In preorder.
    nodes: Vec<Entry>,
    /// In order. The grammar saw spaces there.
    comments: Vec<Span>,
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

const STACK_PER_BRACKET: usize = if cfg!(debug_assertions) { 24 << 10 } else { 4 << 10 };

/// Stands between stretches that are read together. No piece can run across a lone quote.
const SEPARATOR: &str = "\n\"\n";

impl<'s> Tree<'s> {
    /// Reads as much of `source[span]` as `rule` matches.
    pub fn parse(rule: Rule, source: &'s str, span: Span) -> Result<Self> {
        Self::read(rule, source, &[span], &[])
    }

    /// Reads the pieces of stretches, given in the order of the input. Starting pest costs as much
    /// as reading a short one, so it gets them all as one text.
    ///
    /// pest is not shown their [`checked_runs`](super::checked_runs), unless one of those turns out
    /// to stand in something other than an `int_list`.
    pub fn of_stretches(source: &'s str, stretches: &[Span], runs: &[Span]) -> Result<Self> {
        match Self::read(Rule::pieces, source, stretches, runs) {
            Ok(tree) if tree.has_in_lists(runs) => Ok(tree),
            Err(error) if runs.is_empty() => Err(error),
            _ => Self::read(Rule::pieces, source, stretches, &[]),
        }
    }

    fn has_in_lists(&self, runs: &[Span]) -> bool {
        let mut lists = self.nodes.iter().filter(|it| it.rule == Rule::int_list).peekable();
        runs.iter().all(|run| {
            while lists.next_if(|list| list.span.end <= run.end).is_some() {}
            lists.peek().is_some_and(|list| list.span.start < run.start)
        })
    }

    /// The same for the entries of dictionaries.
    pub fn of_entries(source: &'s str, entries: &[Span]) -> Result<Self> {
        Self::read(Rule::entries, source, entries, &[])
    }

    fn read(rule: Rule, source: &'s str, spans: &[Span], skipped: &[Span]) -> Result<Self> {
        let mut tree = Self { source, nodes: Vec::new(), comments: Vec::new() };
        if spans.is_empty() {
            return Ok(tree);
        }
        let (mut parts, mut deepest) = (Vec::with_capacity(spans.len()), 0);
        for &span in spans {
            let code = without_comments(source, span, |comment| tree.comments.push(comment));
            let code = without_runs(code, span, skipped);
            deepest = deepest.max(bracket_depth(&code, span.start)?);
            parts.push(code);
        }
        let text = if parts.len() == 1 { parts.remove(0) } else { parts.join(SEPARATOR).into() };
        let stack = (deepest + 16) * STACK_PER_BRACKET;
        let pairs = stacker::maybe_grow(stack, stack, || Grammar::parse(rule, &text));
        let pairs = pairs.map_err(|_| Diagnostic::new(Code::Syntax, spans[0], "malformed text"))?;
        tree.nodes = flatten(pairs.tokens(), text.as_bytes(), spans, skipped);
        Ok(tree)
    }

    pub fn roots(&self) -> Siblings<'_, 's> {
        Siblings { tree: self, next: 0, end: self.nodes.len() }
    }

    /// The root of a tree that has one.
    pub fn root(&self) -> Node<'_, 's> {
        Node { tree: self, index: 0 }
    }
}

/// The nodes of a `text` that joins `spans` less what is `skipped`, with their places in the input.
fn flatten(
    mut tokens: Tokens<'_, Rule>,
    text: &[u8],
    spans: &[Span],
    mut skipped: &[Span],
) -> Vec<Entry> {
    let mut nodes: Vec<Entry> = Vec::with_capacity(tokens.len() / 2);
    // The span being read, and how far the input is ahead of the text there.
    let (mut span, mut later, mut lead) = (spans[0], spans[1..].iter(), spans[0].start);
    // Until a node is closed, its `end` links to its parent.
    let mut open = 0;
    while let Some(token) = tokens.next() {
        let (Token::Start { pos, rule } | Token::End { pos, rule }) = &token;
        let (mut at, count) = (lead.wrapping_add(pos.pos() as u32), nodes.len() as u32);
        while let [run, rest @ ..] = skipped
            && run.start < at.min(span.end)
        {
            let length = run.end - run.start;
            (at, lead, skipped) = (at + length, lead.wrapping_add(length), rest);
        }
        match token {
            Token::Start { .. } if at > span.end => {
                tokens.next();
                let root = &mut nodes[open as usize];
                (root.span.end, root.end) = (span.end, count);
                let start = span.end.wrapping_sub(lead) + SEPARATOR.len() as u32;
                span = *later.next().expect("only a separator lies past the end of a stretch");
                lead = span.start.wrapping_sub(start);
                nodes.push(Entry { rule: nodes[0].rule, span, end: 0 });
                open = count;
            }
            Token::Start { .. } => {
                nodes.push(Entry { rule: *rule, span: Span { start: at, end: at }, end: open });
                open = count;
            }
            Token::End { .. } => {
                // pest counts the white space before a part that turns out to be absent.
                let is_space = |byte: &&u8| matches!(byte, b' ' | b'\t'..=b'\r');
                let spaces = text[..pos.pos()].iter().rev().take_while(is_space).count() as u32;
                let node = &mut nodes[open as usize];
                let end = if matches!(rule, Rule::pieces | Rule::entries) {
                    at
                } else {
                    at.saturating_sub(spaces)
                };
                node.span.end = end.clamp(node.span.start, span.end);
                open = std::mem::replace(&mut node.end, count);
            }
        }
    }
    nodes
}

impl<'t, 's> Node<'t, 's> {
    fn entry(self) -> &'t Entry {
        &self.tree.nodes[self.index]
    }

    pub fn rule(self) -> Rule {
        self.entry().rule
    }

    pub fn text(self) -> &'s str {
        &self.tree.source[self.span().range()]
    }

    /// Its place in the input.
    pub fn span(self) -> Span {
        self.entry().span
    }

    /// The comments within it.
    pub fn comments(self) -> &'t [Span] {
        let all = &self.tree.comments;
        let before = |at| all.partition_point(|comment| comment.start < at);
        &all[before(self.span().start)..before(self.span().end)]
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

    /// The elements of an `int_list`, which has no children, in runs that threads can share out.
    pub fn integer_runs(self) -> Vec<impl Iterator<Item = (Span, Span)> + Send + use<'s>> {
        let (source, span) = (self.tree.source, self.span());
        // A comment may hold a comma.
        let inner = commas(source, span, RUN_BYTES).take_while(|_| self.comments().is_empty());
        let marks = [span.start as usize].into_iter().chain(inner).chain([span.end as usize - 1]);
        let marks: Vec<_> = marks.collect();
        marks.windows(2).map(|it| integers(&source.as_bytes()[..=it[1]], it[0])).collect()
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
