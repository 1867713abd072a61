//! Cuts one op out of formatted text, so that it can be read without the rest of its file.

use std::fmt::{Display, Formatter, Result};

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

/// Text as `fmt` prints it.
pub struct Listing<'t> {
    text: &'t str,
    aliases: FxHashMap<&'t str, &'t str>,
}

/// An op with no alias but those of integers and records.
pub struct Excerpt {
    /// The definitions of the records that it names.
    pub records: Vec<String>,
    pub lines: Vec<String>,
}

impl<'t> Listing<'t> {
    pub fn new(text: &'t str) -> Self {
        let definitions = text.lines().filter(|line| line.starts_with(['!', '#']));
        let aliases = definitions.filter_map(|line| without_comment(line).split_once(" = "));
        Self { text, aliases: aliases.collect() }
    }

    fn line_start(&self, at: u32) -> usize {
        self.text[..at as usize].rfind('\n').map_or(0, |it| it + 1)
    }

    pub fn comment_above(&self, at: u32) -> Option<&'t str> {
        self.text[..self.line_start(at)].lines().next_back()?.trim().strip_prefix("// ")
    }

    /// The op that starts on the line of `at`. `names` has new names for some values.
    pub fn excerpt(&self, at: u32, names: &[(String, String)]) -> Excerpt {
        let rest = &self.text[self.line_start(at)..];
        let indent = &rest[..rest.len() - rest.trim_start().len()];
        let (mut lines, mut records, mut depth) = (Vec::new(), IndexSet::new(), 0);
        for line in rest.lines().map(without_comment).filter(|line| !line.is_empty()) {
            let line = line.strip_prefix(indent).unwrap_or(line);
            let line = line.rsplit_once(" loc(").map_or(line, |it| it.0);
            lines.push(self.expand(line, names, &mut records));
            let code: String = line.split('"').step_by(2).collect();
            depth += code.matches(['{', '(', '[']).count();
            depth = depth.saturating_sub(code.matches(['}', ')', ']']).count());
            if depth == 0 {
                break;
            }
        }
        // A definition may name further records.
        let mut definitions = Vec::new();
        while let Some(&name) = records.get_index(definitions.len()) {
            let body = self.expand(self.aliases[name], &[], &mut records);
            definitions.push(format!("{name} = {body}"));
        }
        let place = |line: &String| self.text.find(&format!("{} = ", line.split(' ').next()?));
        definitions.sort_by_cached_key(place);
        Excerpt { records: definitions, lines }
    }

    fn expand(
        &self,
        text: &str,
        names: &[(String, String)],
        records: &mut IndexSet<&'t str>,
    ) -> String {
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some(start) = rest.find(['!', '#', '%']) {
            let is_in_name = |it: char| it.is_ascii_alphanumeric() || "_.$".contains(it);
            let after = rest[start + 1..].trim_start_matches(is_in_name);
            let word = &rest[start..rest.len() - after.len()];
            expanded += &rest[..start];
            match self.aliases.get_key_value(word) {
                Some((name, meaning)) if is_record(meaning) => {
                    records.insert(name);
                    expanded += name;
                }
                Some((_, meaning)) => expanded += &self.expand(meaning, &[], records),
                None => expanded += names.iter().find(|it| it.0 == word).map_or(word, |it| &it.1),
            }
            rest = after;
        }
        expanded += rest;
        for (sign, bits) in
            ["s", "u"].into_iter().flat_map(|sign| [8, 16, 32, 64].map(|bits| (sign, bits)))
        {
            expanded =
                expanded.replace(&format!("!cir.int<{sign}, {bits}>"), &format!("!{sign}{bits}i"));
        }
        expanded
    }
}

fn is_record(ty: &str) -> bool {
    ["!cir.struct<", "!cir.record<", "!cir.union<"].iter().any(|it| ty.starts_with(it))
}

fn without_comment(line: &str) -> &str {
    line.split("//").next().unwrap_or(line).trim_end()
}

impl Excerpt {
    /// The op's own text, with `...` for the ops in each region.
    pub fn outline(&self) -> String {
        let mut lines: Vec<&str> = Vec::new();
        let mut is_in_region = false;
        for line in &self.lines {
            if !is_in_region || line.starts_with('}') {
                lines.push(line);
                is_in_region = line.ends_with('{');
                lines.extend(is_in_region.then_some("  ..."));
            }
        }
        lines.join("\n")
    }
}

impl Display for Excerpt {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.records.iter().chain(&self.lines).try_for_each(|line| writeln!(f, "{line}"))
    }
}
