//! Type-based alias analysis: gives loads and stores their tags, from the input's annotations or
//! by derivation from its types.

mod classes;
mod derived;
mod flows;
mod library;
mod offsets;
mod path;
mod scalars;

use self::derived::Derived;
pub use self::derived::{COMPILER_OUTPUT, is_compiler_output};
use self::offsets::require_offset;
use crate::dialect::key;
use crate::dialect::tbaa::{Annotations, Nodes, Tag, is_annotated, root_name};
use crate::ir::{Module, OpRef, ValueRef};
use crate::support::diag::Result;
use crate::target::Layouts;

/// Where the alias tags of lowered loads and stores come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TbaaMode {
    /// Claims no more than the input does: its annotations if it has any, nothing if it is other
    /// compiler output, and otherwise tags derived from its types, under which the types that it
    /// lets reach the same bytes may alias.
    #[default]
    Auto,
    /// Derives them from the types, as `-fstrict-aliasing` would.
    Derive,
    /// Attaches none.
    Off,
}

/// Every node that a tag could need. They are made up front so that threads only read them.
pub struct Tags {
    pub nodes: Nodes,
    source: Source,
}

enum Source {
    None,
    Annotations(Annotations),
    Types(Derived),
}

impl Tags {
    pub fn new(module: &Module, layouts: &Layouts, mode: TbaaMode) -> Self {
        let (source, nodes) = match mode {
            TbaaMode::Off => (Source::None, Nodes::new("")),
            TbaaMode::Auto if is_annotated(module) => {
                let mut nodes = Nodes::new(root_name(module));
                (Source::Annotations(Annotations::read(module, &mut nodes)), nodes)
            }
            TbaaMode::Auto if is_compiler_output(module) => (Source::None, Nodes::new("")),
            TbaaMode::Auto | TbaaMode::Derive => {
                let mut nodes = Nodes::new(derived::ROOT_NAME);
                let derive =
                    if mode == TbaaMode::Auto { Derived::as_used } else { Derived::strict };
                (Source::Types(derive(module, layouts, &mut nodes)), nodes)
            }
        };
        Self { nodes, source }
    }

    /// The tag of a load or store through `address`.
    pub fn of(&self, layouts: &Layouts, access: OpRef, address: ValueRef) -> Result<Option<Tag>> {
        match &self.source {
            Source::None => Ok(None),
            Source::Annotations(annotations) => {
                let tag = access.get(key::TBAA).and_then(|it| annotations.tag(it));
                if let Some(tag) = tag.filter(|tag| tag.base != tag.access) {
                    let base = &self.nodes.get(tag.base).name;
                    require_offset(layouts, base, tag.offset, access, address)?;
                }
                Ok(tag)
            }
            Source::Types(derived) => Ok(derived.tag(layouts, access, address)),
        }
    }
}
