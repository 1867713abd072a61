//! spec/constants.md is true, and lacks nothing that the code's tables have.

use crate::dialect::rows::cast::classes;
use crate::dialect::rows::{float, math};
use crate::dialect::words::CastKind;
use crate::dialect::{header, key};
use crate::ir::{ConstantForm, Form, KNOWN_ATTRIBUTES};

const PAGE: &str = include_str!("../../spec/constants.md");

fn section(title: &str) -> &'static str {
    let mut sections = PAGE.split("\n##").map(|it| it.trim_start_matches(['#', ' ']));
    sections.find(|it| it.lines().next() == Some(title)).unwrap()
}

/// The cells of each row of a section's tables.
fn rows(title: &str) -> Vec<Vec<&'static str>> {
    let tables = section(title).split("---|\n").skip(1);
    let rows = tables.flat_map(|table| table.lines().take_while(|line| line.starts_with('|')));
    rows.map(|row| row.split('|').skip(1).map(str::trim).collect()).collect()
}

fn quoted(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}

fn blocks() -> impl Iterator<Item = &'static str> {
    PAGE.split("```mlir\n").skip(1).map(|it| it.split("```").next().unwrap())
}

/// What is said against an example, with the page's aliases and symbols, up to lowering.
fn objections(example: &str, module_attributes: &str) -> Option<String> {
    let prelude = blocks().next().unwrap();
    let (aliases, items) = prelude.split_at(prelude.find("\ncir.").unwrap());
    let cir = match example.as_bytes() {
        [b'!' | b'#', ..] => format!("{aliases}\n{example}{items}"),
        [b'm', ..] => example.to_owned(),
        _ => format!("{aliases}\nmodule attributes {{{module_attributes}}} {{{items}{example}}}"),
    };
    let said = match crate::check(&*cir, &Default::default()) {
        Ok(verified) if !verified.warnings().is_empty() => verified.warnings().clone(),
        Ok(verified) => crate::lower(&verified, &Default::default()).err()?,
        Err(errors) => errors,
    };
    Some(format!("{example}{module_attributes}\n{said}"))
}

#[test]
fn every_example_is_valid() {
    let column =
        |title, index: usize| rows(title).into_iter().flat_map(move |row| quoted(row[index]));
    let mut examples: Vec<_> = blocks().skip(1).map(str::to_owned).collect();
    examples.extend(column("Types", 0).map(|ty| format!("!example = {ty}")));
    for constant in column("Constants", 0) {
        examples.push(format!("cir.global external @example = {constant}"));
        examples.push(format!("cir.func @example() {{ %0 = cir.const {constant} cir.return }}"));
    }
    for (kind, row) in column("Casts", 0).zip(rows("Casts")) {
        examples.extend(quoted(row[3]).map(|types| {
            let from = types.split(" -> ").next().unwrap();
            format!(
                "cir.func @example(%x: {from}) {{ %0 = cir.cast {kind} %x : {types} cir.return }}"
            )
        }));
    }
    let attributes = column("Of functions, globals and ops", 0).chain(column("Of C++", 0));
    examples.extend(attributes.map(|it| format!("#example = {it}")));
    assert!(examples.len() > 100, "the tables were not found");
    let of_modules = column("Of a module", 0).filter_map(|entry| objections("", entry));
    let all: Vec<_> =
        examples.iter().filter_map(|it| objections(it, "")).chain(of_modules).collect();
    assert!(all.is_empty(), "{}", all.join("\n"));
}

#[test]
fn every_cast_kind_has_what_it_takes_and_gives() {
    let rows = rows("Casts");
    for word in CastKind::WORDS {
        let row = rows.iter().find(|row| row[0].trim_matches('`') == *word).expect(word);
        let kind = CastKind::from_word(word).unwrap();
        // `bitcast` has rules of its own.
        if kind != CastKind::Bitcast {
            let (from, to) = classes(kind);
            assert_eq!(row[1..3], [from.description(), to.description()], "{word}");
        }
    }
}

#[test]
fn no_name_is_missing() {
    let mut missing = Vec::new();
    let mut require = |text: &str, name: String| {
        let mut words = quoted(text).flat_map(|it| it.split([' ', '<', '>', ',', '[', '{']));
        missing.extend((!words.any(|it| it == name)).then_some(name));
    };
    ConstantForm::NAMES
        .iter()
        .for_each(|it| require(section("Constants"), format!("#cir.{}", it.0)));
    KNOWN_ATTRIBUTES.iter().for_each(|name| require(PAGE, format!("#cir.{name}")));
    header::ATTRIBUTES.iter().for_each(|it| require(section("Of a module"), it.0.into()));
    math::CLASSES.iter().for_each(|it| require(section("Words"), it.0.into()));
    float::FLAGS.iter().for_each(|it| require(PAGE, it.to_string()));

    let lists = rows("Words");
    for key in key::all().filter(|it| *it != key::CAST_KIND.any()) {
        let Form::Word(words) = key.0.form else { continue };
        let attribute = words.mnemonic.map_or(String::new(), |it| format!("`#cir.{it}`"));
        let variants = || words.spellings.chunk_by(|a, b| a.1 == b.1).map(|it| it[0]);
        let shown = |(word, variant, _)| match words.default == Some(variant) {
            true => format!("**`{word}`**"),
            false => format!("`{word}`"),
        };
        let has_all = |row: &Vec<&str>| {
            row[1] == attribute && variants().all(|it| row[2].contains(&shown(it)))
        };
        missing.extend((!lists.iter().any(has_all)).then(|| format!("the words of {key:?}")));
    }
    assert!(missing.is_empty(), "spec/constants.md lacks {missing:#?}");
}
