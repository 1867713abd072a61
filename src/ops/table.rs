//! Finds rows by name. A row's notation is read when a file first uses its op.

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use super::{FAMILIES, Lower, OpDef};
use crate::ir::{OpRef, Shape};
use crate::syntax::{Property, Template, ValueKind, read_shape};

pub struct Row {
    pub def: &'static OpDef,
    pub shape: Shape,
    /// One for each spelling.
    pub templates: Vec<Template>,
    pub properties: Vec<Property>,
}

/// The shape of an op that has no row.
pub static UNKNOWN: LazyLock<Shape> =
    LazyLock::new(|| read_shape("", None, "(operands*) -> (results*) {regions*} ^successors*"));

/// What follows the quoted name in MLIR's generic form.
pub static GENERIC: LazyLock<Template> = LazyLock::new(|| {
    let form = "(%operands*)?[[^successors*[, ^successors]]] ?[<{...}>] \
                ?[({regions}*[, {regions}])] {...} : (!operands*) -> !(results)";
    Template::compile(form, &UNKNOWN)
});

/// What an op's name may mean.
#[derive(Default)]
pub struct Meanings {
    /// The rows and spellings that it starts.
    pub spellings: Vec<(usize, u8)>,
    /// The row that has it as its newest name.
    own_row: Option<usize>,
    pub is_symbol: bool,
}

impl Meanings {
    /// The row that the generic form means, where it may be an older name that only one has had.
    pub fn generic(&self) -> Option<&'static Row> {
        let mut rows = self.spellings.iter().map(|(row, _)| *row);
        let only = || rows.next().filter(|first| rows.all(|other| other == *first));
        self.own_row.or_else(only).map(row)
    }
}

struct Table {
    rows: Vec<(&'static OpDef, OnceLock<Row>)>,
    names: FxHashMap<&'static str, Meanings>,
    symbol_ops: Vec<&'static str>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let defs = FAMILIES.iter().flat_map(|(_, defs)| *defs);
    let mut names: FxHashMap<_, Meanings> = FxHashMap::default();
    for (row, def) in defs.clone().enumerate() {
        for (index, spelling) in def.spellings.iter().enumerate() {
            let name = spelling.split([' ', '(', '?', '*', '&']).next().unwrap_or(spelling);
            names.entry(name).or_default().spellings.push((row, index as u8));
        }
        let own = names.entry(def.name).or_default();
        (own.own_row, own.is_symbol) = (Some(row), matches!(def.lower, Lower::Symbol(_)));
    }
    let symbol_ops = names.iter().filter(|it| it.1.is_symbol).map(|it| *it.0).collect();
    Table { rows: defs.map(|def| (def, OnceLock::new())).collect(), names, symbol_ops }
});

pub fn row(index: usize) -> &'static Row {
    let (def, row) = &TABLE.rows[index];
    row.get_or_init(|| Row::compile(def, index))
}

pub fn row_of(op: OpRef<'_>) -> Option<&'static Row> {
    op.data.shape.row.map(row)
}

pub fn meanings(name: &str) -> &'static Meanings {
    static NONE: Meanings = Meanings { spellings: Vec::new(), own_row: None, is_symbol: false };
    TABLE.names.get(name).unwrap_or(&NONE)
}

/// Every name that starts a spelling.
pub fn names() -> impl Iterator<Item = &'static str> {
    TABLE.names.iter().filter(|it| !it.1.spellings.is_empty()).map(|it| *it.0)
}

/// Whether a line starts with a function or global, in either form.
pub fn starts_symbol_op(line: &str) -> bool {
    let line = line.strip_prefix('"').unwrap_or(line);
    let is_whole_word = |rest: &str| rest.starts_with([' ', '"']);
    TABLE.symbol_ops.iter().any(|name| line.strip_prefix(name).is_some_and(is_whole_word))
}

impl Row {
    fn compile(def: &'static OpDef, index: usize) -> Self {
        let shape = read_shape(def.name, Some(index), def.shape);
        let templates: Vec<_> =
            def.spellings.iter().map(|it| Template::compile(it, &shape)).collect();

        let declared = def.properties.iter().map(|text| {
            let (name, kind) = text.split_once(": ").unwrap_or((text, "flag"));
            Property {
                name,
                kind: ValueKind::named(kind),
                list: false,
                required: false,
                mnemonic: None,
            }
        });
        let mut properties: Vec<Property> = declared.collect();
        for property in templates.iter().flat_map(|template| &template.properties) {
            match (properties.iter_mut().find(|it| it.name == property.name), &property.kind) {
                (Some(Property { kind: ValueKind::Word(words), .. }), ValueKind::Word(more)) => {
                    words.extend(
                        more.iter().filter(|word| !words.contains(word)).collect::<Vec<_>>(),
                    );
                }
                (Some(Property { kind, .. }), other) if kind != other => *kind = ValueKind::Any,
                (Some(_), _) => {}
                (None, _) => {
                    let requires = |template: &Template| {
                        template.properties.iter().any(|it| it.name == property.name && it.required)
                    };
                    properties.push(Property {
                        required: templates.iter().all(requires),
                        ..property.clone()
                    });
                }
            }
        }
        Self { def, shape, templates, properties }
    }

    pub fn property(&self, name: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.name == name)
    }

    /// Whether a dictionary entry is one that the op's lowering honours or can safely ignore.
    pub fn knows(&self, key: &str) -> bool {
        self.property(key).is_some() || key == "ast" || super::hints::SEGMENTS.contains(&key)
    }
}
