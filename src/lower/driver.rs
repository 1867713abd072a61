//! Verified CIR to LLVM text. It finds what all items need to know, has them lowered and printed in
//! batches, and completes the text.

use derive_setters::Setters;
use rayon::join;

use super::batch::{Batch, Workshop};
use super::debug::{Describer, Detail, Stacks};
use super::gather::print_all;
use super::header::{Defaults, lower_header};
use super::item::{lower_op, require_known};
use super::locations::Carrier;
use super::record_comment::comments;
use super::survey::Survey;
use super::tbaa::Tbaa;
use super::types::TypeMap;
use super::{Env, Lowering};
use crate::analysis::TbaaMode;
use crate::ir::symbols_of;
pub use crate::llvm::Emit;
use crate::llvm::{self, Page, Printer, Spool};
use crate::passes::{Inline, PassManager};
use crate::support::diag::{Diagnostics, Source};
use crate::support::text::Text;
use crate::text::location::require_short_locations;
use crate::verify::{Verified, only_scope};

/// What [`lower`](crate::lower) puts in its output.
#[derive(Clone, Debug, Default, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct LowerOptions {
    /// The language of the output.
    pub emit: Emit,
    /// Where alias information comes from.
    pub tbaa: TbaaMode,
    /// Carry each op's location into the output.
    pub locations: bool,
    /// Describe functions, variables and types for a debugger.
    pub debug_info: bool,
    /// First inline calls, as [`inline`](crate::inline) does.
    pub inline: bool,
    /// The name of the CIR file, which an op with no location is said to come from.
    pub file_name: String,
    /// How many lines of that file stand above the module's text.
    pub lines_before: usize,
}

impl LowerOptions {
    /// The pass that [`LowerOptions::inline`] stands for, if that is set.
    pub fn inliner(&self) -> Option<Inline> {
        let file_name = (self.locations || self.debug_info).then(|| self.file_name.clone());
        self.inline.then_some(Inline { file_name, lines_before: self.lines_before })
    }

    /// How much debug info there is. Only the dialect can carry locations without any.
    fn detail(&self) -> Option<Detail> {
        let has_lines = self.locations && self.emit == Emit::LlvmIr;
        self.debug_info.then_some(Detail::Full).or(has_lines.then_some(Detail::Lines))
    }
}

/// Without a `spool` the text is kept in memory.
pub fn lower(
    verified: &Verified,
    options: &LowerOptions,
    spool: Option<Box<dyn Spool>>,
) -> Result<Text, Diagnostics> {
    let inline = |pass| PassManager::new().add(pass).run(verified.clone());
    let inlined = options.inliner().map(inline).transpose()?;
    let verified = inlined.as_ref().unwrap_or(verified);
    let Verified { module, target, layouts, unknowns, .. } = verified;
    target.conflict.clone().map_or(Ok(()), Err)?;
    let items = only_scope(module)?;
    if options.debug_info || options.locations {
        require_short_locations(module, "lower without `-g` and `--locations`")?;
    }
    // Other items may refer to an unknown one, so none of them is safe to lower.
    require_known(verified, &items)?;

    let map_types = || TypeMap::new(&module.context, target, layouts);
    let ((symbols, types), (survey, tbaa)) = join(
        || join(|| symbols_of(&items), map_types),
        || join(|| Survey::new(&items), || Tbaa::new(module, layouts, options.tbaa)),
    );
    let env = Env::new(verified, &items, symbols, types);
    let lowering = &Lowering::new(env, tbaa, options.debug_info, lower_op);
    let env = &lowering.env;

    let source = &Source::part(&options.file_name, module.source(), options.lines_before);
    let stacks = options.detail().map(|detail| (Stacks::new(env, source), detail));
    let printer = &Printer::new(
        options.emit,
        env.types.structs(),
        survey.address_spaces(&env.symbols),
        spool,
    );
    let workshop = Workshop {
        lowering,
        unknowns,
        emit: options.emit,
        defaults: Defaults::new(env, survey.states_unwind_tables),
        alias_targets: survey.alias_targets(&env.symbols),
        describer: stacks.as_ref().map(|(stacks, detail)| Describer::new(stacks, *detail)),
        carrier: (options.locations && stacks.is_none()).then_some(Carrier { env, source }),
        printer,
    };
    let batches = survey.batches.into_iter().map(Batch::Items).chain([Batch::Common]);

    let (data_layout, triple) = (target.data_layout(), target.triple.as_deref());
    let mut model = llvm::Module { data_layout, triple, ..llvm::Module::default() };
    let header_error = lower_header(env, &mut model).err();
    let pages = print_all(&workshop, &Vec::from_iter(batches), &mut model, header_error)?;
    model.tbaa = lowering.tbaa.reached(pages.iter().flat_map(Page::tags));
    let comments = |structs: &[_]| {
        comments(env.context, &Vec::from_iter(structs.iter().map(|it| env.types.record_of(*it))))
    };
    Ok(printer.finish(&model, pages, comments))
}
