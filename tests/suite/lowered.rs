//! Lowers text for the tests that read LLVM IR.

use circlet::{Diagnostics, Emit, LowerOptions, TargetOptions, TbaaMode};

pub fn lower_to_ir(cir: &str, triple: &str, tbaa: TbaaMode) -> Result<String, Diagnostics> {
    let target = TargetOptions { triple: Some(triple.into()), data_layout: None };
    let options = LowerOptions { emit: Emit::LlvmIr, tbaa, ..LowerOptions::default() };
    Ok(circlet::lower(&circlet::check(cir, &target)?, &options)?.to_string())
}
