//! Finds rows by opcode and by name. A row's notation is read when its op is first met.

use std::fmt;
use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use super::rows::rows_of;
use super::schema::{Effects, Family, OpDef, Shape, Template, Traits, key, read_shape};
use crate::ir::{AnyKey, Opcode};

pub struct Row {
    /// The row of the same name that is only an older structure.
    pub retired: Option<Opcode>,
    pub def: &'static OpDef,
    pub shape: Shape,
    /// One for each spelling.
    pub templates: Vec<Template>,
    /// Every property that it may have or that its text may state.
    pub keys: Vec<AnyKey>,
    keys_by_name: FxHashMap<&'static str, AnyKey>,
    /// Those that every spelling states.
    pub required: Vec<AnyKey>,
}

/// The shape of an op that has no row.
pub static UNKNOWN: LazyLock<Shape> =
    LazyLock::new(|| read_shape("(operands*) -> (results*) {regions*} ^successors*"));

/// What follows the quoted name in MLIR's generic form.
pub static GENERIC: LazyLock<Template> = LazyLock::new(|| {
    let form = "(%operands*)?[[^successors*[, ^successors]]] ?[<{...}>] \
                ?[({regions}*[, {regions}])] {...} : (!operands*) -> !(results)";
    Template::compile(form, &UNKNOWN)
});

/// The most rows that a family may have.
const FAMILY_SIZE: usize = 64;

static ROWS: [[OnceLock<Box<Row>>; FAMILY_SIZE]; Family::ALL.len()] =
    [const { [const { OnceLock::new() }; _] }; _];

impl Opcode {
    /// Every op that circlet knows.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        Family::ALL.iter().flat_map(|family| {
            (0..rows_of(*family).len() as u8).map(|index| Self { family: *family as u8, index })
        })
    }

    /// The op that has this name in the newest era, such as `cir.load`.
    pub fn named(name: &str) -> Option<Self> {
        meanings(name).own
    }

    pub(crate) fn def(self) -> Option<&'static OpDef> {
        Some(&rows_of(self.family()?)[usize::from(self.index)].1)
    }

    #[inline]
    pub(crate) fn row(self) -> Option<&'static Row> {
        let row = &ROWS.get(usize::from(self.family))?[usize::from(self.index)];
        Some(row.get_or_init(|| Row::compile(self.def().expect("it is of a family"))))
    }

    #[inline]
    pub(crate) fn shape(self) -> &'static Shape {
        self.row().map_or_else(|| &*UNKNOWN, |row| &row.shape)
    }

    /// Its name in the newest era. Empty for [`Opcode::Unknown`].
    pub fn name(self) -> &'static str {
        self.def().map_or("", |def| def.name)
    }

    /// A sentence or two that say what it does.
    pub fn description(self) -> &'static str {
        self.def().map_or("", |def| def.doc)
    }

    /// What such an op may do. [`OpRef::effects`](crate::OpRef::effects) also looks at its properties.
    pub fn effects(self) -> Effects {
        self.def().map_or(Effects::Anything, |def| def.effects)
    }

    /// What holds for every such op.
    #[inline]
    pub fn traits(self) -> Traits {
        self.shape().traits
    }
}

impl fmt::Debug for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.family().map_or("Unknown", |it| rows_of(it)[usize::from(self.index)].0))
    }
}

/// What an op's name may mean.
#[derive(Default)]
pub struct Meanings {
    /// The rows and spellings that it starts.
    pub spellings: Vec<(Opcode, u8)>,
    /// The row that has it as its newest name.
    own: Option<Opcode>,
    /// A row that is only an older structure under the same name.
    retired: Option<Opcode>,
    pub is_symbol: bool,
}

impl Meanings {
    /// The row that the generic form means, where it may be an older name that only one has had.
    pub fn generic(&self) -> Opcode {
        let mut rows = self.spellings.iter().map(|(row, _)| *row);
        let only = || rows.next().filter(|first| rows.all(|other| other == *first));
        self.own.or(self.retired).or_else(only).unwrap_or(Opcode::Unknown)
    }
}

struct Names {
    all: FxHashMap<&'static str, Meanings>,
    of_symbols: Vec<&'static str>,
}

static NAMES: LazyLock<Names> = LazyLock::new(|| {
    let mut all: FxHashMap<_, Meanings> = FxHashMap::default();
    for (opcode, def) in Opcode::all().filter_map(|opcode| Some((opcode, opcode.def()?))) {
        for (spelling, index) in def.spellings.iter().zip(0..) {
            all.entry(Template::name_in(spelling)).or_default().spellings.push((opcode, index));
        }
        // A retired op may have the name of the one that has replaced it.
        let own = all.entry(def.name).or_default();
        match def.shape.split(' ').any(|word| word == "retired") {
            true => own.retired = Some(opcode),
            false => _ = own.own.get_or_insert(opcode),
        }
        own.is_symbol = def.shape.ends_with(" symbol");
    }
    let of_symbols = all.iter().filter(|it| it.1.is_symbol).map(|it| *it.0).collect();
    Names { all, of_symbols }
});

pub fn meanings(name: &str) -> &'static Meanings {
    static NONE: Meanings =
        Meanings { spellings: Vec::new(), own: None, retired: None, is_symbol: false };
    NAMES.all.get(name).unwrap_or(&NONE)
}

/// Every name that starts a spelling.
pub fn names() -> impl Iterator<Item = &'static str> {
    NAMES.all.iter().filter(|it| !it.1.spellings.is_empty()).map(|it| *it.0)
}

/// Whether a line starts with a function or global, in either form.
pub fn starts_symbol_op(line: &str) -> bool {
    let line = line.strip_prefix('"').unwrap_or(line);
    let is_whole_word = |rest: &str| rest.starts_with([' ', '"']);
    NAMES.of_symbols.iter().any(|name| line.strip_prefix(name).is_some_and(is_whole_word))
}

/// What a dictionary may hold on any op.
const OF_ANY_OP: [AnyKey; 3] =
    [key::AST.any(), key::OPERAND_SEGMENTS.any(), key::CASE_SEGMENTS.any()];

impl Row {
    fn compile(def: &'static OpDef) -> Box<Self> {
        let shape = read_shape(def.shape);
        let templates: Vec<_> =
            def.spellings.iter().map(|it| Template::compile(it, &shape)).collect();
        let placed = templates.iter().flat_map(|it| &it.keys).map(|(key, _)| *key);
        let mut keys = Vec::new();
        for key in def.properties.iter().copied().chain(placed).chain(OF_ANY_OP) {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
        let is_required = |key: &AnyKey| templates.iter().all(|it| it.keys.contains(&(*key, true)));
        let required = keys.iter().copied().filter(is_required).collect();
        // Where two keys share a name, the first has it.
        let named = keys.iter().rev().flat_map(|key| key.0.names.iter().map(|name| (*name, *key)));
        Box::new(Self {
            keys_by_name: named.collect(),
            def,
            shape,
            templates,
            keys,
            required,
            retired: meanings(def.name).retired,
        })
    }

    /// The property that a dictionary gives under this name.
    pub fn key_named(&self, name: &str) -> Option<AnyKey> {
        self.keys_by_name.get(name).copied()
    }
}
