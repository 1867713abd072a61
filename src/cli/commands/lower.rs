//! `circlet lower`

use circlet::{Diagnostics, Emit, LowerOptions, PassManager, TbaaMode, Text, Verified};
use clap::ValueEnum;

use crate::cli::input::Input;
use crate::cli::options::{Filter, Global, Reading};
use crate::cli::session::Session;
use crate::cli::status::Status;

/// Lower CIR to MLIR's LLVM dialect or to LLVM IR
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  circlet lower list.cir | mlir-translate --mlir-to-llvmir
  circlet lower --emit llvm-ir -g list.cir | clang -x ir - -o list")]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    /// The language of the output
    #[arg(long, value_name = "FORM", default_value = "llvm-dialect")]
    emit: Form,
    /// Where alias tags come from
    #[arg(long, value_name = "MODE", default_value = "auto")]
    tbaa: Tbaa,
    /// Carry each `loc(...)` into the output
    #[arg(long)]
    locations: bool,
    /// Emit debug info
    #[arg(short = 'g', long)]
    debug_info: bool,
    /// Inline calls to small and always_inline functions first
    #[arg(long)]
    inline: bool,
    /// Succeed if the diagnostics are those that `expected-error` comments ask for
    #[arg(long)]
    verify_diagnostics: bool,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    LlvmDialect,
    LlvmIr,
}

#[derive(Clone, Copy, ValueEnum)]
enum Tbaa {
    /// The input's own tags; if it has none and no compiler wrote it, derived ones
    Auto,
    /// Derived from the types, as with -fstrict-aliasing
    Derive,
    /// No tags
    Off,
}

impl Args {
    pub(super) fn run(&self, global: &Global) -> Status {
        let mut session = Session::filter(global, &self.reading, &self.filter);
        session.verify_diagnostics = self.verify_diagnostics;
        if let Form::LlvmIr = self.emit {
            // A comment in LLVM IR, in which tools still find MLIR's marker.
            session.separator = Some("\n; // -----\n");
        }
        session.run(|input: &mut Input| self.lower(input))
    }

    fn lower(&self, input: &mut Input) -> Result<Text, Diagnostics> {
        let mut options = self.options(input);
        let mut verified = input.check()?;
        // Left to `circlet::lower`, inlining would copy the module and lose its warnings.
        if let Some(inliner) = options.inliner() {
            verified = PassManager::new().add(inliner).run(verified)?;
            input.warnings = verified.warnings().clone();
            options.inline = false;
        }
        lower(input, verified, &options)
    }

    fn options(&self, input: &Input) -> LowerOptions {
        let mut options = LowerOptions::default();
        options.emit = match self.emit {
            Form::LlvmDialect => Emit::Dialect,
            Form::LlvmIr => Emit::LlvmIr,
        };
        options.tbaa = match self.tbaa {
            Tbaa::Auto => TbaaMode::Auto,
            Tbaa::Derive => TbaaMode::Derive,
            Tbaa::Off => TbaaMode::Off,
        };
        options.locations = self.locations;
        options.debug_info = self.debug_info;
        options.inline = self.inline;
        options.file_name = input.name.to_owned();
        if self.locations || self.debug_info {
            options.lines_before = (input.lines_before)();
        }
        options
    }
}

/// The text of one large input waits in a temporary file, if one can be made.
pub fn lower(
    input: &Input,
    verified: Verified,
    options: &LowerOptions,
) -> Result<Text, Diagnostics> {
    const WORTH_SPOOLING: usize = 2 << 20;
    let is_large = input.is_alone && input.text.len() >= WORTH_SPOOLING;
    let result = match is_large.then(tempfile::tempfile) {
        Some(Ok(file)) => circlet::lower_spooled(&verified, options, file),
        _ => circlet::lower(&verified, options),
    };
    input.discard(verified);
    result
}
