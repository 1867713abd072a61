//! The layout report: where each member of each record lies.

mod dot;
mod info;
mod survey;
mod text;

use derive_setters::Setters;
use serde::Serialize;

pub use self::info::{BitfieldInfo, Hole, MemberInfo, RecordInfo};
use self::survey::Survey;
use super::names::records_named;
use crate::ir::RecordId;
use crate::support::diag::Diagnostics;
use crate::support::text::Text;
use crate::verify::Verified;

/// What [`layout`] reports, and how.
#[derive(Clone, Debug, Default, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct LayoutOptions {
    /// Only the record of this name or alias. A graph also shows all that it leads to.
    pub record: Option<String>,
    /// The form of the report.
    pub format: LayoutFormat,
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
    let survey = Survey::new(verified);
    survey.context.types.records().filter_map(|(id, _)| survey.record(id)).collect()
}

/// The report that `circlet layout` prints. It fails only if no record has the name asked for.
pub fn layout(verified: &Verified, options: &LayoutOptions) -> Result<Text, Diagnostics> {
    let survey = Survey::new(verified);
    let chosen = match &options.record {
        Some(name) => records_named(survey.context, name)?,
        None => survey.context.types.records().map(|(id, _)| id).collect(),
    };
    Ok(Text::from(match options.format {
        LayoutFormat::Text => text::report(&survey, &chosen),
        LayoutFormat::Json => json(&survey, &chosen),
        LayoutFormat::Dot => dot::graph(survey, &chosen),
    }))
}

fn json(survey: &Survey, chosen: &[RecordId]) -> String {
    #[derive(Serialize)]
    struct Report<'a> {
        triple: Option<&'a str>,
        data_layout: &'a str,
        records: Vec<RecordInfo>,
        without_layout: Vec<&'a str>,
    }
    let Verified { target, layouts, .. } = survey.verified;
    let without_layout = chosen.iter().filter(|id| layouts.record(**id).is_none());
    let report = Report {
        triple: target.triple.as_deref(),
        data_layout: target.data_layout(),
        records: chosen.iter().filter_map(|id| survey.record(*id)).collect(),
        without_layout: without_layout.filter_map(|id| survey.name(*id)).collect(),
    };
    serde_json::to_string_pretty(&report).expect("the report has only string keys") + "\n"
}
