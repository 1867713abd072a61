//! `circlet opt`

use std::io::{self, Write};
use std::time::Duration;

use circlet::{
    Code, Diagnostic, Diagnostics, Era, LowerOptions, Module, PassManager, PrintOptions, Span,
    Text, ToEra,
};

use crate::cli::input::Input;
use crate::cli::options::{Filter, Global, Reading, era_parser};
use crate::cli::pipeline::Pipeline;
use crate::cli::session::Session;
use crate::cli::status::Status;

/// Run passes and print the canonical form, as cir-opt does
#[derive(clap::Args)]
#[command(after_help = "\
Passes run in the order of their flags. A flag takes one dash or two.

Examples:
  circlet opt --cir-flatten-cfg --cir-goto-solver --mem2reg list.cir
  circlet opt --pass-pipeline='builtin.module(inline,cir.func(sroa,mem2reg))' list.cir")]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    /// Write this era's syntax [default: the module's own]
    #[arg(long, value_parser = era_parser())]
    era: Option<Era>,
    /// Print ops in MLIR's generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Print each record's body once, with `!cir.self` for references back to it
    #[arg(long)]
    self_refs: bool,
    /// Print the module to stderr after each pass
    #[arg(long)]
    mlir_print_ir_after_all: bool,
    /// Print the time of each pass to stderr
    #[arg(long)]
    mlir_timing: bool,
    /// Succeed if the diagnostics are those that `expected-error` comments ask for
    #[arg(long)]
    verify_diagnostics: bool,
    /// Check that the input, printed in both forms, reads back the same
    #[arg(long)]
    verify_roundtrip: bool,
    /// Check the module after every pass
    #[arg(long)]
    verify_each: bool,
    /// Do not warn of ops, types and attributes that circlet does not know
    #[arg(long)]
    allow_unregistered_dialect: bool,
    /// For cir-opt's command lines. Locations are always printed, and threads change no output.
    #[arg(long = "mlir-print-debuginfo", alias = "mlir-disable-threading", hide = true, action = clap::ArgAction::Count)]
    _without_effect: u8,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    pipeline: Pipeline,
}

impl Args {
    pub(super) fn run(&self, global: &Global) -> Status {
        let only_prints = self.pipeline.passes.is_empty() && !self.pipeline.lowers;
        let reading = self.reading.for_any_target(only_prints && self.era.is_none());
        let mut session = Session::filter(global, &reading, &self.filter);
        session.may_replace_input = !self.pipeline.lowers;
        session.verify_diagnostics = self.verify_diagnostics;
        session.run(|input: &mut Input| {
            let result = self.opt(input);
            if self.allow_unregistered_dialect {
                let warnings = std::mem::take(&mut input.warnings).into_iter();
                input.warnings = warnings.filter(|it| it.code != Code::Unchecked).collect();
            }
            result
        })
    }

    fn opt(&self, input: &mut Input) -> Result<Text, Diagnostics> {
        input.parsing.likely_era = self.era;
        let mut verified = input.check()?;
        if self.era.or(input.parsing.era).is_none() && !self.pipeline.lowers {
            verified.settle_era();
        }
        let canonical = PrintOptions::default().with_canonical(true);
        if self.verify_roundtrip {
            // Unknown text is compared as it is written, so its aliases must keep their names.
            let has_unknown = verified.warnings().iter().any(|it| it.code == Code::Unchecked);
            let module = verified.module();
            let afresh = canonical.with_canonical(!has_unknown).with_era(Some(module.era()));
            require_round_trip(module, &afresh)?;
            require_round_trip(module, &afresh.with_generic(true))?;
        }
        let options = canonical.with_generic(self.mlir_print_op_generic).with_era(self.era);
        let options = options.with_self_refs(self.self_refs);
        let mut manager = PassManager::new();
        self.pipeline.passes.iter().for_each(|pass| pass.add_to(&mut manager));
        let era = self.era.map(ToEra::new).or_else(|| ToEra::own(verified.module()));
        era.filter(|_| !self.pipeline.lowers).into_iter().for_each(|pass| _ = manager.add(pass));
        manager.verify_each(self.verify_each);
        if self.mlir_print_ir_after_all || self.mlir_timing {
            manager.after_each(|pass, module, time| self.show(pass, module, time, &options));
        }
        if self.pipeline.lowers {
            let verified = manager.run(verified)?;
            input.warnings = verified.warnings().clone();
            let options = LowerOptions::default().with_file_name(input.name.into());
            return super::lower::lower(input, verified, &options);
        }
        let (module, warnings) = manager.run_unverified(verified)?;
        input.warnings = warnings;
        input.print(module, &options)
    }

    /// With stderr gone there is nobody left to show.
    fn show(&self, pass: &str, module: &Module, time: Duration, options: &PrintOptions) {
        let mut report = String::new();
        if self.mlir_print_ir_after_all {
            let text = circlet::print(module, options);
            report += &format!("// -----// IR Dump After {pass} //----- //\n{text}\n");
        }
        if self.mlir_timing {
            report += &format!("// {:9.4} s  {pass}\n", time.as_secs_f64());
        }
        _ = io::stderr().write_all(report.as_bytes());
    }
}

fn require_round_trip(module: &Module, options: &PrintOptions) -> Result<(), Diagnostic> {
    let (span, why) = match circlet::parse(circlet::print(module, options).to_string()) {
        Err(errors) => (Span::default(), errors[0].message.clone()),
        Ok(again) => match module.first_difference(&again) {
            None => return Ok(()),
            Some(None) => (Span::default(), "the module's attributes or symbols differ".into()),
            Some(Some([op, _])) => (op.span(), format!("this `{}` comes back changed", op.name())),
        },
    };
    let form = if options.generic { "generic" } else { "custom" };
    Err(Diagnostic::new(
        Code::Unsupported,
        span,
        format!("the {form} form does not read back: {why}"),
    ))
}
