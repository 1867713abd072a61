//! Makes small seeded changes to the valid fixtures. It swaps like for like, a value for a value and
//! a type for a type, so that many mutants get past the parser and the verifier.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use circlet::TargetOptions;
use fastrand::Rng;
use regex_lite::Regex;

use super::size_from_env;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"//.*|@?"(\\.|[^"\\])*"|->|-?[0-9][\w.+]*|[%!#@^]?[\w.$]+|\s+|."#).unwrap()
});

const NUMBERS: &str = "0 1 2 3 -1 7 8 24 33 64 65 128 255 256 65536 2147483648 4294967296 \
    9223372036854775807 18446744073709551615 18446744073709551616 0x7FF 1.5 1.0e400";

const STRINGS: [&str; 6] = [r#""""#, r#""a\22b""#, r#""a\\b""#, r#""a\0Ab""#, r#""\00""#, "\"é\""];

const TYPES: &[&str] = &[
    "!cir.int<s, 1>",
    "!cir.int<u, 8>",
    "!cir.int<s, 24>",
    "!cir.int<u, 32>",
    "!cir.int<s, 64>",
    "!cir.int<s, 128>",
    "!cir.bool",
    "!cir.void",
    "!cir.f16",
    "!cir.float",
    "!cir.long_double<!cir.f80>",
    "!cir.ptr<!cir.void>",
    "!cir.ptr<!cir.bool, target_address_space(1)>",
    "!cir.array<!cir.float x 0>",
    "!cir.array<!cir.bool x 3>",
    "!cir.vector<4 x !cir.int<s, 32>>",
    "!cir.vector<2 x !cir.double>",
    "!cir.vector<8 x !cir.bool>",
    "!cir.complex<!cir.float>",
    "!cir.func<(...)>",
    "!cir.vptr",
    "!cir.struct<\"Mutant\", incomplete>",
    "!cir.struct<\"Mutant\", !cir.bool, !cir.double>",
    "!cir.union<\"Mutant\" {}>",
    "i32",
];

pub struct Mutator {
    /// Small valid modules.
    pub seeds: Vec<String>,
    /// The tokens of all the seeds, by kind.
    vocabulary: BTreeMap<char, Vec<String>>,
    /// For each token, the words that follow it somewhere.
    followers: BTreeMap<String, Vec<String>>,
}

impl Mutator {
    /// Also reads the folder that `CIRCLET_SEEDS` names, if it is set.
    pub fn new() -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let mut seeds = BTreeSet::new();
        for folder in ["examples", "tests"] {
            collect_seeds(&root.join(folder), &mut seeds);
        }
        if let Some(more) = std::env::var_os("CIRCLET_SEEDS") {
            collect_seeds(Path::new(&more), &mut seeds);
        }
        assert!(seeds.len() > 20, "the fixtures are missing");
        let mut vocabulary: BTreeMap<char, BTreeSet<String>> = BTreeMap::new();
        let mut followers: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for seed in &seeds {
            let mut previous = "";
            for token in tokens(seed).filter(|token| kind(token) != ' ') {
                vocabulary.entry(kind(token)).or_default().insert(token.to_owned());
                if kind(token) == 'w' {
                    followers.entry(previous.to_owned()).or_default().insert(token.to_owned());
                }
                previous = token;
            }
        }
        Self {
            seeds: Vec::from_iter(seeds),
            vocabulary: vocabulary.into_iter().map(|(k, v)| (k, Vec::from_iter(v))).collect(),
            followers: followers.into_iter().map(|(k, v)| (k, Vec::from_iter(v))).collect(),
        }
    }

    /// The same text for the same number, as long as the fixtures stay the same.
    pub fn mutant(&self, number: u64) -> String {
        let rng = &mut Rng::with_seed(number);
        let seed = &self.seeds[rng.usize(..self.seeds.len())];
        let mut text = seed.clone();
        while text == *seed || rng.u8(..5) == 0 {
            text = if rng.u8(..5) == 0 {
                change_line(&text, rng)
            } else {
                self.change_token(&text, rng)
            };
        }
        text
    }

    fn change_token(&self, text: &str, rng: &mut Rng) -> String {
        let old: Vec<&str> = tokens(text).collect();
        let places: Vec<usize> =
            (0..old.len()).filter(|at| !" .".contains(kind(old[*at]))).collect();
        let Some(&at) = rng.choice(&places) else { return "module {}".to_owned() };
        let (token, mut new) = (old[at], old.clone());
        let alike: Vec<&str> = old.iter().copied().filter(|it| kind(it) == kind(token)).collect();
        let replacement = match (kind(token), rng.u8(..8)) {
            ('w', 0 | 1) => "",
            ('0', 2..) => rng.choice(Vec::from_iter(NUMBERS.split(' '))).unwrap(),
            ('"', 4..) => rng.choice(STRINGS).unwrap(),
            ('!', 3..) => rng.choice(TYPES).unwrap(),
            ('w' | 'o' | 'd', 2..) => rng.choice(&self.vocabulary[&kind(token)]).unwrap(),
            _ => rng.choice(alike).unwrap(),
        };
        let before = old[..at].iter().rev().find(|it| kind(it) != ' ').unwrap_or(&"");
        let follower = |token: &str, rng: &mut Rng| rng.choice(self.followers.get(token)?);
        let inserted;
        match (rng.u8(..8), kind(token)) {
            (0..5, 'w') => new[at] = follower(before, rng).map_or(replacement, |it| it),
            (0..2, 'o') | (5, 'w') => {
                inserted = format!("{token} {}", follower(token, rng).map_or("", |it| it));
                new[at] = &inserted;
            }
            // Everywhere but in its definition, which keeps the types of the module consistent.
            (0..6, '!') | (0..3, '0' | '"' | 'd') => {
                for index in (0..old.len()).filter(|index| old[*index] == token) {
                    let is_definition = kind(token) == '!'
                        && old.get(index + 2) == Some(&"=")
                        && (index == 0 || old[index - 1].ends_with('\n'));
                    new[index] = if is_definition { token } else { replacement };
                }
            }
            _ => new[at] = replacement,
        }
        new.concat()
    }
}

fn change_line(text: &str, rng: &mut Rng) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    if lines.is_empty() {
        return "module {}".to_owned();
    }
    let (from, to) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
    match rng.u8(..4) {
        0 => drop(lines.remove(from)),
        1 => lines.insert(to, lines[from]),
        2 => lines.swap(from, to),
        _ => {
            let line = lines.remove(from);
            lines.insert(to, line);
        }
    }
    lines.join("\n") + "\n"
}

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    TOKEN.find_iter(text).map(|token| token.as_str())
}

/// A sigil, or `0` for a number, `o` an op, `d` a dialect's type or attribute, `w` a word, a space
/// for white space and a dot for punctuation.
fn kind(token: &str) -> char {
    match token.as_bytes() {
        [b'!' | b'#', ..] if token.contains('.') => 'd',
        [sigil @ (b'%' | b'!' | b'#' | b'@' | b'^' | b'"'), ..] => *sigil as char,
        [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => '0',
        _ if token.starts_with("cir.") => 'o',
        [first, ..] if first.is_ascii_alphabetic() => 'w',
        [b'/', b'/', ..] => ' ',
        [first, ..] if first.is_ascii_whitespace() => ' ',
        _ => '.',
    }
}

fn collect_seeds(path: &Path, seeds: &mut BTreeSet<String>) {
    if path.is_dir() && !path.ends_with("fuzz") {
        path.read_dir().unwrap().for_each(|entry| collect_seeds(&entry.unwrap().path(), seeds));
    } else if path.extension().is_some_and(|it| it == "cir") {
        let text = std::fs::read_to_string(path).unwrap_or_default();
        seeds.extend(text.split("// -----").flat_map(excerpts).filter(|it| is_valid(it)));
    }
}

pub fn is_valid(text: &str) -> bool {
    circlet::check(text, &TargetOptions::default()).is_ok()
}

/// Some lines of a module, the name that they define, and the names that they mention.
#[derive(Clone)]
struct Piece<'t> {
    text: String,
    name: Option<&'t str>,
    mentions: BTreeSet<&'t str>,
}

/// Groups lines into pieces: each starts at a line that `name_of` names, or else holds one line.
fn pieces<'t>(text: &'t str, name_of: impl Fn(&'t str) -> Option<&'t str>) -> Vec<Piece<'t>> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let (mut pieces, mut open) = (Vec::new(), None);
    for line in text.lines().filter(|it| !it.trim().is_empty() && !it.trim().starts_with("//")) {
        let continues = line.trim_start().starts_with(['}', '^', ']']);
        if open.is_none_or(|depth| indent(line) < depth + usize::from(!continues)) {
            let name = name_of(line);
            open = name.map(|_| indent(line));
            pieces.push(Piece { text: String::new(), name, mentions: BTreeSet::new() });
        }
        let piece: &mut Piece = pieces.last_mut().unwrap();
        piece.text += &format!("{line}\n");
        piece.mentions.extend(tokens(line).filter(|token| "%@!#".contains(kind(token))));
    }
    pieces
}

/// The pieces that have no name, the one at `root`, and all that those need.
fn closure(pieces: &[Piece], root: usize) -> String {
    let mut kept: Vec<bool> = pieces.iter().map(|it| it.name.is_none()).collect();
    kept[root] = true;
    let mut pending: Vec<usize> = (0..pieces.len()).filter(|index| kept[*index]).collect();
    while let Some(user) = pending.pop() {
        for (index, piece) in pieces.iter().enumerate() {
            if !kept[index] && piece.name.is_some_and(|it| pieces[user].mentions.contains(it)) {
                kept[index] = true;
                pending.push(index);
            }
        }
    }
    pieces.iter().zip(kept).filter(|(_, kept)| *kept).map(|(piece, _)| &*piece.text).collect()
}

/// Small modules cut from one: each function and global, and each op of a long function, with just
/// the definitions that it needs.
fn excerpts(text: &str) -> Vec<String> {
    const LONG: usize = 1500;
    let items = pieces(text, |line| {
        let is_item = line.contains("cir.func ") || line.contains("cir.global ");
        let sigils = if line.starts_with(['!', '#']) {
            "!#"
        } else if is_item {
            "@"
        } else {
            ""
        };
        tokens(line).find(|token| sigils.contains(kind(token)))
    });
    let mut found = Vec::new();
    for (index, item) in
        items.iter().enumerate().filter(|it| it.1.name.is_some_and(|it| kind(it) == '@'))
    {
        found.push(closure(&items, index));
        if item.text.len() < LONG {
            continue;
        }
        let ops = pieces(&item.text, |line| {
            let first = tokens(line.trim_start()).next()?;
            Some(first).filter(|it| !["cir.func", "cir.return", "}"].contains(it))
        });
        let mut seen = BTreeSet::new();
        for (root, op) in ops.iter().enumerate() {
            if seen.insert(Vec::from_iter(tokens(&op.text).filter(|it| "odw".contains(kind(it))))) {
                let text = closure(&ops, root);
                let mut items = items.clone();
                items[index].mentions.retain(|name| text.contains(name));
                items[index].text = text;
                found.push(closure(&items, index));
            }
        }
    }
    found.retain(|it| it.len() < 6000);
    found
}

/// The numbers of the mutants to try: `CIRCLET_MUTANTS` of them, from `CIRCLET_FIRST_MUTANT`.
pub fn mutant_numbers(default: u64) -> std::ops::Range<u64> {
    let first = size_from_env("CIRCLET_FIRST_MUTANT", 0);
    first..first + size_from_env("CIRCLET_MUTANTS", default)
}

/// Saves a mutant that shows a fault, and gives a line that says where and why.
pub fn finding(number: u64, text: &str, reason: &str) -> String {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("mutant-{number}.cir"));
    std::fs::write(&path, text).unwrap();
    let reason: String =
        reason.lines().take(2).collect::<Vec<_>>().join(" ").chars().take(300).collect();
    format!("{}: {reason}\n", path.display())
}

/// The result of `work`, or the message that it panicked with.
pub fn caught<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        format!("panic: {}", text.or(payload.downcast_ref::<&str>().copied()).unwrap_or(""))
    })
}
