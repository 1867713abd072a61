//! The options that several commands share.

use std::io::{self, IsTerminal};
use std::num::NonZeroU16;
use std::path::PathBuf;

use circlet::{Era, MessageFormat, ParseOptions, Renderer, TargetOptions};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ColorChoice, ValueEnum};

/// Options that may stand before or after any command.
#[derive(Args)]
#[command(next_help_heading = "Global options", next_display_order = 100)]
pub struct Global {
    /// How diagnostics are printed
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human")]
    message_format: Format,
    /// When to use colours; `auto` honours NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
    /// The most errors, and the most warnings, shown for one file; 0 shows all
    #[arg(long, global = true, value_name = "N", default_value_t = 50)]
    pub max_errors: usize,
    /// Fail, and write no result, if there is any warning
    #[arg(long, global = true)]
    pub deny_warnings: bool,
    /// How many threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<NonZeroU16>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Human,
    Short,
    Json,
}

impl Global {
    /// The renderer for what goes to stderr.
    pub fn renderer(&self) -> Renderer {
        let format = match self.message_format {
            Format::Human => MessageFormat::Human,
            Format::Short => MessageFormat::Short,
            Format::Json => MessageFormat::Json,
        };
        let stderr = io::stderr();
        let width = terminal_size::terminal_size_of(&stderr).map(|(width, _)| width.0.into());
        Renderer::default().with_format(format).with_color(self.colors(&stderr)).with_width(width)
    }

    pub fn colors(&self, stream: &impl anstream::stream::RawStream) -> bool {
        match self.color {
            ColorChoice::Always => true,
            ColorChoice::Never => false,
            ColorChoice::Auto => {
                anstream::AutoStream::choice(stream) != anstream::ColorChoice::Never
            }
        }
    }

    /// Whether a person is watching stderr.
    pub fn is_interactive(&self) -> bool {
        self.message_format == Format::Human && io::stderr().is_terminal()
    }
}

/// How input is read.
#[derive(Clone, Args, Default)]
pub struct Reading {
    /// The target triple [default: the module's, else x86-64 Linux]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// An LLVM data layout string, which overrides the target's
    #[arg(long, value_name = "STRING")]
    data_layout: Option<String>,
    /// Treat each part between `// -----` lines as a module of its own
    #[arg(long)]
    pub split_input_file: bool,
    /// The era that printed a generic form's numbered enumerations [default: the module must tell]
    #[arg(long, value_name = "ERA", value_parser = parser_of_eras(Era::Year2023))]
    input_era: Option<Era>,
    #[arg(skip)]
    may_be_unknown: bool,
}

impl Reading {
    /// For a command whose output may not depend on the target, which then need not be a known one.
    pub fn for_any_target(&self, may_be_unknown: bool) -> Self {
        Self { may_be_unknown, ..self.clone() }
    }

    pub fn parsing(&self) -> ParseOptions {
        ParseOptions::default().with_era(self.input_era)
    }

    pub fn target(&self) -> TargetOptions {
        let mut options = TargetOptions::default();
        options.triple = self.target.clone();
        options.data_layout = self.data_layout.clone();
        options.may_be_unknown = self.may_be_unknown;
        options
    }
}

/// The input and the output of a command that turns one file into another.
#[derive(Args)]
pub struct Filter {
    /// The file to read; `-` is stdin
    #[arg(default_value = "-")]
    pub file: PathBuf,
    /// Write to OUT instead of stdout; a failed run leaves it as it was
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
}

/// Reads the name of an era that can be written.
pub fn era_parser() -> impl TypedValueParser<Value = Era> {
    parser_of_eras(Era::Incubator)
}

fn parser_of_eras(oldest: Era) -> impl TypedValueParser<Value = Era> {
    let eras = move || Era::ALL.into_iter().filter(move |era| *era >= oldest);
    PossibleValuesParser::new(eras().map(Era::name))
        .map(move |name| eras().find(|era| era.name() == name).expect("it is one of them"))
}
