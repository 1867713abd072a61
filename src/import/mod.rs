//! Reads textual LLVM IR: its debug types into the record table, and its reads and writes back to
//! the members of those records. Knows nothing of CIR's ops.

mod accesses;
mod alignment;
mod attrs;
mod bits;
mod by_node;
mod catalogue;
mod census;
mod code;
mod contents;
mod cutter;
mod declarations;
mod evidence;
mod fields;
mod grammar;
mod keys;
mod machine;
mod metadata;
mod module;
mod naming;
mod outline;
mod pointers;
mod program;
mod readings;
mod records;
mod shapes;
mod spelling;
mod tracer;
mod types;
mod unit;
mod virtual_bases;

use std::borrow::Borrow;

pub use self::accesses::collect;
pub use self::module::{print, records_module};
pub use self::program::Program;
use crate::ir::SourceText;
use crate::query::{Accesses, Request, Resolver};
use crate::support::diag::{Diagnostics, Result};
use crate::support::text::Text;
use crate::target::TargetOptions;
use crate::verify::Verified;

/// A file of LLVM IR whose debug types have been read. It borrows the text. For several files, see
/// [`Project`](crate::Project).
pub struct Imported<'s>(Program<'s>);

/// Reads the debug types of LLVM IR, as `clang -g -S -emit-llvm` writes it.
///
/// ```
/// let ir = r#"
/// !0 = distinct !DICompileUnit(emissionKind: FullDebug)
/// !1 = !DICompositeType(tag: DW_TAG_structure_type, name: "Link", size: 64, elements: !2)
/// !2 = !{!3}
/// !3 = !DIDerivedType(tag: DW_TAG_member, name: "next", baseType: !4, size: 64)
/// !4 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !1, size: 64)
/// "#;
/// let imported = circlet::import(ir, &Default::default())?;
/// assert!(imported.to_cir().to_string().contains(r#"<"Link", !cir.ptr<!cir.self<"Link">>>"#));
///
/// let at = circlet::Resolver::new(imported.records()).at("Link", 4)?;
/// assert_eq!(at.matches[0].path, "next");
/// # Ok::<(), circlet::Diagnostics>(())
/// ```
pub fn import<'s, T>(text: &'s T, options: &TargetOptions) -> Result<Imported<'s>, Diagnostics>
where
    T: Borrow<str> + ?Sized,
    &'s T: Into<SourceText>,
{
    Ok(Imported(Program::read(&[("", text.borrow())], Some(text.into()), options)?))
}

impl<'s> Imported<'s> {
    /// The records, as a module with no ops that every record tool takes.
    pub fn records(&self) -> &Verified {
        &self.0.verified
    }

    /// The records as CIR text, which keeps their members' names, offsets and sizes.
    pub fn to_cir(&self) -> Text {
        print(&self.0.verified)
    }

    /// The source member behind each read and write. This reads the functions, which importing
    /// passes over, and so may find that one is malformed.
    pub fn accesses(&self) -> Result<Accesses, Diagnostics> {
        let collected = collect(&self.0, &Resolver::new(self.records()), &Request::default())?;
        Ok(Accesses { accesses: collected.into_iter().flat_map(|it| it.accesses).collect() })
    }
}

impl std::fmt::Debug for Imported<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Imported")
            .field("records", &self.0.types.origins.len())
            .finish_non_exhaustive()
    }
}
