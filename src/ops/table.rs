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

struct Table {
    rows: Vec<(&'static OpDef, OnceLock<Row>)>,
    /// For each name that starts a spelling, the rows and spellings that it starts.
    spelt: FxHashMap<&'static str, Vec<(usize, u8)>>,
    by_name: FxHashMap<&'static str, usize>,
    symbol_ops: Vec<&'static str>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let defs = FAMILIES.iter().flat_map(|(_, defs)| *defs);
    let mut spelt: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (row, def) in defs.clone().enumerate() {
        for (index, spelling) in def.spellings.iter().enumerate() {
            let name = spelling.split([' ', '(', '?', '*', '&']).next().unwrap_or(spelling);
            spelt.entry(name).or_default().push((row, index as u8));
        }
    }
    let by_name = defs.clone().map(|def| def.name).zip(0..).collect();
    let symbol_ops = defs.clone().filter(|def| matches!(def.lower, Lower::Symbol(_)));
    let symbol_ops = symbol_ops.map(|def| def.name).collect();
    Table { rows: defs.map(|def| (def, OnceLock::new())).collect(), spelt, by_name, symbol_ops }
});

pub fn row(index: usize) -> &'static Row {
    let (def, row) = &TABLE.rows[index];
    row.get_or_init(|| Row::compile(def, index))
}

pub fn row_of(op: OpRef<'_>) -> Option<&'static Row> {
    op.data.shape.row.map(row)
}

/// The rows and spellings that start with `name`.
pub fn spelt(name: &str) -> &'static [(usize, u8)] {
    TABLE.spelt.get(name).map_or(&[], Vec::as_slice)
}

/// The row that the generic form means by `name`, which may be an older name that only it has had.
pub fn named(name: &str) -> Option<&'static Row> {
    let mut rows = spelt(name).iter().map(|(row, _)| *row);
    let exact = TABLE.by_name.get(name).copied();
    exact.or_else(|| rows.next().filter(|first| rows.all(|other| other == *first))).map(row)
}

/// Every name that starts a spelling.
pub fn names() -> impl Iterator<Item = &'static str> {
    TABLE.spelt.keys().copied()
}

pub fn is_symbol_op(name: &str) -> bool {
    TABLE.symbol_ops.contains(&name)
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
        const OF_ANY_OP: &[&str] = &["ast", "operandSegmentSizes", "case_operand_segments"];
        self.property(key).is_some() || OF_ANY_OP.contains(&key)
    }
}
