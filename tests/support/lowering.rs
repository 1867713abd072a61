//! From CIR text to a verified module or to lowered text.

use circlet::{Diagnostics, Emit, LowerOptions, TargetOptions, TbaaMode, Verified};

/// Text that must be valid.
#[track_caller]
pub fn verified(cir: &str) -> Verified {
    let checked = circlet::check(cir, &TargetOptions::default());
    checked.unwrap_or_else(|errors| panic!("{errors}"))
}

pub fn on(triple: &str) -> TargetOptions {
    TargetOptions::default().with_triple(Some(triple.into()))
}

/// The default options, for a file called `input.cir`.
pub fn options(emit: Emit) -> LowerOptions {
    LowerOptions::default().with_emit(emit).with_file_name("input.cir".into())
}

pub fn with_debug_info(emit: Emit) -> LowerOptions {
    options(emit).with_debug_info(true)
}

pub fn with_locations(emit: Emit) -> LowerOptions {
    options(emit).with_locations(true)
}

pub fn try_lower(
    cir: &str,
    target: &TargetOptions,
    options: &LowerOptions,
) -> Result<String, Diagnostics> {
    Ok(circlet::lower(&circlet::check(cir, target)?, options)?.to_string())
}

/// Text that must lower, for the target that it states.
#[track_caller]
pub fn lowered(cir: &str, options: &LowerOptions) -> String {
    try_lower(cir, &TargetOptions::default(), options).unwrap_or_else(|errors| panic!("{errors}"))
}

pub fn lower_to_ir(cir: &str, triple: &str, tbaa: TbaaMode) -> Result<String, Diagnostics> {
    try_lower(cir, &on(triple), &options(Emit::LlvmIr).with_tbaa(tbaa))
}
