//! The state in which the addresses of a function are followed.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::catalogue::Catalogue;
use super::code::{Body, Transfer};
use super::cutter::unquote;
use super::keys::Key;
use super::machine::MachineTypes;
use super::outline::Symbol;
use super::types::DebugTypes;
use super::unit::Unit;
use crate::ir::TypeId;
use crate::query::{AliasTag, Resolver, SourceLocation, Strides};
use crate::support::diag::{Result, Span};

/// By symbol: each file that describes it for others to use, and its `!dbg` attachments there.
pub type Exports<'a> = FxHashMap<&'a str, Vec<(usize, &'a [&'a str])>>;

/// What the functions of a file share.
pub struct File<'a> {
    pub unit: &'a Unit<'a>,
    /// All the files of the run.
    pub units: &'a [Unit<'a>],
    pub types: &'a DebugTypes,
    pub resolver: &'a Resolver<'a>,
    pub catalogue: Catalogue<'a>,
    pub symbols: FxHashMap<&'a str, &'a Symbol<'a>>,
    pub exports: &'a Exports<'a>,
}

impl File<'_> {
    pub fn location(&self, reference: &str) -> Result<Option<SourceLocation>> {
        let node = self.unit.metadata.get(reference)?;
        let number = |key| node.number(key).and_then(|it| u32::try_from(it).ok()).unwrap_or(0);
        let file = node.link(Key::Scope)?.map(|scope| scope.link(Key::File)).transpose()?.flatten();
        // Line 0 marks code that was merged from several places.
        let file =
            file.and_then(|file| file.string(Key::Filename)).filter(|_| number(Key::Line) != 0);
        Ok(file.map(|file| SourceLocation {
            file: file.into(),
            line: number(Key::Line),
            column: number(Key::Column),
        }))
    }

    pub fn tag(&self, transfer: &Transfer) -> Result<Option<AliasTag>> {
        let Some(reference) = transfer.tbaa else { return Ok(None) };
        let parts: Vec<_> = self.unit.metadata.get(reference)?.items().take(3).collect();
        let [base, access, offset] = parts[..] else { return Ok(None) };
        let Some(offset) = offset.rsplit(' ').next().and_then(|it| it.parse().ok()) else {
            return Ok(None);
        };
        let name = |reference| -> Result<String> {
            let name =
                self.unit.metadata.get(reference)?.items().find(|item| item.starts_with("!\""));
            Ok(name.map_or(String::new(), |name| unquote(&name[1..]).into()))
        };
        Ok(Some(AliasTag { base: name(base)?, access: name(access)?, offset }))
    }
}

/// Follows the addresses of one function.
pub struct Tracer<'a, 's> {
    pub file: &'a File<'a>,
    pub machine: &'a MachineTypes<'s>,
    pub body: &'a Body<'a>,
    pub is_optimised: bool,
    /// It also uses what only other files describe.
    pub borrows: bool,
    pub known: FxHashMap<&'a str, Views>,
}

/// One reading of a pointer. Casts and inlining can give a pointer several.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    /// Never an array: which element of a variable is meant does not matter.
    pub root: TypeId,
    pub extent: Extent,
    pub stepped: Stepped,
    pub offset: i128,
    pub strides: Strides,
    /// See [`Probe::is_loose`](crate::query::Probe::is_loose).
    pub is_loose: bool,
    /// The last few LLVM types that were indexed on the way.
    pub indexed: SmallVec<[TypeId; 4]>,
    /// Every step from the root was an instruction. Steps from a global fold into constants, and
    /// those that add nothing then vanish.
    pub is_literal: bool,
    /// The quoted name of the variable that is the root, with the file that has it.
    pub variable: Option<(usize, Span)>,
}

/// How a pointer has been stepped over whole records, with nothing since to show that another such
/// record lies there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stepped {
    No,
    AtRunTime,
    ByAConstant,
}

/// Whether more of the root's type lie around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Single,
    Array,
    Unknown,
}

/// Empty if nothing is known.
pub type Views = Vec<View>;
