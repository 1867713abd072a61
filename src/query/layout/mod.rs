//! The layout report: where each member of each record lies.

mod dot;
mod info;
mod reorder;
mod survey;
mod text;

use derive_setters::Setters;
use rayon::prelude::*;
use serde::{Serialize, Serializer};

pub use self::info::{BitHole, BitfieldInfo, Hole, MemberInfo, RecordInfo, Reordering};
use self::survey::Survey;
use super::Resolver;
use crate::analysis::MEMBER_NAMES;
use crate::ir::RecordId;
use crate::support::diag::Diagnostics;
use crate::support::text::Text;
use crate::verify::Verified;

const USUAL_CACHE_LINE: u64 = 64;

/// What [`layout`] reports, and how.
#[derive(Clone, Debug, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct LayoutOptions {
    /// Only the record of this name, alias or typedef. A graph also shows all that it leads to.
    pub record: Option<String>,
    /// The form of the report.
    pub format: LayoutFormat,
    /// Whether a member that is a record also shows its own members.
    pub expand: bool,
    /// The size of a cache line in bytes, or 0 to mark none. The default is 64.
    pub cache_line: u64,
}

impl Default for LayoutOptions {
    fn default() -> Self {
        Self {
            record: None,
            format: LayoutFormat::Text,
            expand: false,
            cache_line: USUAL_CACHE_LINE,
        }
    }
}

/// The form of a layout report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LayoutFormat {
    /// A table for each record.
    #[default]
    Text,
    /// One object, whose `records` are [`RecordInfo`]s.
    Json,
    /// The graph of records, for Graphviz.
    Dot,
}

/// The layout of every record that has one, in order of first mention.
pub fn records(verified: &Verified) -> Vec<RecordInfo> {
    records_with(verified, Resolver::new(verified))
}

/// As [`records`], with all that `resolver` knows of their members.
pub fn records_with<'m>(verified: &'m Verified, resolver: Resolver<'m>) -> Vec<RecordInfo> {
    let survey = Survey::new(verified, resolver, USUAL_CACHE_LINE, false);
    let all: Vec<_> = survey.context.types.records().map(|(id, _)| id).collect();
    all.into_par_iter().filter_map(|id| survey.record(id)).collect()
}

/// The report that `circlet layout` prints. It fails only if no record has the name asked for.
pub fn layout(verified: &Verified, options: &LayoutOptions) -> Result<Text, Diagnostics> {
    layout_with(verified, Resolver::new(verified), options)
}

/// As [`layout`], with all that `resolver` knows of the members.
pub fn layout_with<'m>(
    verified: &'m Verified,
    resolver: Resolver<'m>,
    options: &LayoutOptions,
) -> Result<Text, Diagnostics> {
    let survey = Survey::new(verified, resolver, options.cache_line, options.expand);
    let all = survey.context.types.records().map(|(id, _)| id);
    // The forms that `import` makes of a record repeat its members, and scripts alone need them.
    let is_imported = verified.module.attribute(MEMBER_NAMES).is_some();
    let hides_forms = is_imported && options.format == LayoutFormat::Text;
    let chosen = match &options.record {
        Some(name) => survey.resolver.records_named(name)?,
        None => all.filter(|id| !(hides_forms && survey.resolver.is_form(*id))).collect(),
    };
    Ok(match options.format {
        LayoutFormat::Text => text::report(&survey, &chosen),
        LayoutFormat::Json => json(&survey, &chosen).into(),
        LayoutFormat::Dot => dot::graph(survey, &chosen).into(),
    })
}

/// Records that are surveyed as they are serialised, so that only one is held at a time.
struct Surveyed<'a>(&'a Survey<'a>, &'a [RecordId]);

impl Serialize for Surveyed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.1.iter().filter_map(|id| self.0.record(*id)))
    }
}

fn json(survey: &Survey, chosen: &[RecordId]) -> String {
    #[derive(Serialize)]
    struct Report<'a> {
        triple: Option<&'a str>,
        data_layout: &'a str,
        records: Surveyed<'a>,
        without_layout: Vec<&'a str>,
    }
    let Verified { target, layouts, .. } = survey.verified;
    let without_layout = chosen.iter().filter(|id| layouts.record(**id).is_none());
    let report = Report {
        triple: target.triple.as_deref(),
        data_layout: target.data_layout(),
        records: Surveyed(survey, chosen),
        without_layout: without_layout.filter_map(|id| survey.name(*id)).collect(),
    };
    serde_json::to_string_pretty(&report).expect("the report has only string keys") + "\n"
}
