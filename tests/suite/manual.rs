//! The manual and the examples say what really happens, and their links lead somewhere.

use std::fs;

use regex_lite::Regex;

use crate::support::manual::{Page, pages};

/// The oracle also runs the commands that need LLVM, or that read what it wrote.
#[test]
fn circlet_prints_what_the_manual_shows() {
    let needs_llvm = Regex::new(r"\b(clang|gdb) |\.ll\b").unwrap();
    let is_wanted = |command: &str| !needs_llvm.is_match(command);
    let count: usize = pages().iter().map(|page| page.follow(is_wanted)).sum();
    assert!(count > 30, "only {count} commands were found");
}

/// The text outside code blocks.
fn prose(text: &str) -> String {
    text.split("```").step_by(2).collect()
}

/// What GitHub calls each heading in a link.
fn anchors(text: &str) -> Vec<String> {
    let anchor = |heading: &str| {
        let title = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        title.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "")
    };
    prose(text).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

fn leads_somewhere(from: &Page, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let path = if file.is_empty() { from.path.clone() } else { from.path.with_file_name(file) };
    let has_anchor = || anchors(&fs::read_to_string(&path).unwrap()).iter().any(|it| it == anchor);
    path.exists() && (anchor.is_empty() || has_anchor())
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let (code, link) = (Regex::new("`[^`\n]*`").unwrap(), Regex::new(r"\]\(([^):]+)\)").unwrap());
    let mut broken = Vec::new();
    for page in pages() {
        let text = code.replace_all(&prose(&page.text), "").into_owned();
        let links = link.captures_iter(&text).filter(|it| !leads_somewhere(&page, &it[1]));
        broken.extend(links.map(|it| format!("{}: {}", page.path.display(), &it[1])));
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_links_to_every_page() {
    let readme = include_str!("../../README.md");
    for page in pages().iter().filter(|page| !page.path.ends_with("README.md")) {
        let name = page.path.file_name().unwrap().display();
        assert!(readme.contains(&format!("{name})")), "the README has no link to {name}");
    }
}

#[test]
fn the_file_of_mistakes_has_exactly_those_that_it_expects() {
    let text = include_str!("../../examples/mistakes.cir");
    let found = circlet::check(text, &Default::default()).unwrap_err();
    assert_eq!(found.len(), 7);
    assert_eq!(circlet::match_expectations(text, &found).to_string(), "");
}
