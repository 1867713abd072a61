//! The report of accesses as text: a table for each function.

use std::fmt::{self, Display, Formatter};

use super::access::{Access, AccessKind, Accesses, AliasTag, Resolution, SourceLocation};
use super::columns::{Table, or_blank, printable, write_rows};

impl Display for Accesses {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.accesses.chunk_by(|a, b| a.file == b.file).try_for_each(|in_file| {
            let heading = or_blank(in_file[0].file.as_deref().map(file_heading));
            let mut listing = Listing::default();
            for access in in_file {
                listing.add(&access.function, access.demangled.as_deref(), access);
            }
            write!(f, "{heading}{listing}")
        })
    }
}

/// What stands above the tables of a file, if the run has several.
pub fn file_heading(name: &str) -> String {
    format!("{}:\n", printable(name))
}

/// Accesses of one file, kept only as their rows. Displays as the tables.
#[derive(Default)]
pub struct Listing {
    cells: Table<6>,
    rows: Vec<Row>,
    /// The symbol of each function, and its name in the source.
    functions: Vec<(String, Option<String>)>,
}

struct Row {
    /// Of the access in the input.
    start: u32,
    /// Into [`Listing::cells`].
    index: u32,
    function: u32,
}

impl Listing {
    pub fn add(&mut self, symbol: &str, demangled: Option<&str>, access: &Access) {
        if self.functions.last().is_none_or(|last| last.0 != symbol) {
            self.functions.push((symbol.to_owned(), demangled.map(str::to_owned)));
        }
        let (index, function) = (self.rows.len() as u32, self.functions.len() as u32 - 1);
        self.rows.push(Row { start: access.span.start, index, function });
        access.add_to(&mut self.cells);
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Into the order of the input.
    pub fn sort(&mut self) {
        self.rows.sort_by_key(|row| row.start);
    }
}

impl Display for Listing {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.rows.chunk_by(|a, b| a.function == b.function).try_for_each(|rows| {
            let (symbol, demangled) = &self.functions[rows[0].function as usize];
            write!(f, "@{}", printable(symbol))?;
            match demangled {
                Some(name) => writeln!(f, "  {}", printable(name))?,
                None => writeln!(f)?,
            }
            write_rows(f, rows.iter().map(|row| self.cells.row(row.index as usize)))
        })
    }
}

impl Access {
    fn add_to(&self, table: &mut Table<6>) {
        table.push([
            &if self.kind == AccessKind::Load { "load" } else { "store" },
            &fmt::from_fn(|f| self.write_target(f)),
            &fmt::from_fn(|f| self.offset.map_or(Ok(()), |offset| write!(f, "+{offset}"))),
            self.source_type.as_ref().unwrap_or(&self.ty),
            &fmt::from_fn(|f| match &self.location {
                Some(SourceLocation { file, line, column }) => write!(f, "{file}:{line}:{column}"),
                None => write!(f, "line {}", self.line),
            }),
            &fmt::from_fn(|f| self.write_notes(f)),
        ]);
    }

    /// What it touches.
    fn write_target(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let record = self.record.as_deref().unwrap_or_default();
        let members = |separator| {
            self.members.iter().map(|it| it.path.as_str()).collect::<Vec<_>>().join(separator)
        };
        match (self.resolution, self.path.as_deref()) {
            (Resolution::Member, Some("") | None) => write!(f, "{record} (all of it)"),
            (Resolution::Member, Some(path)) => write!(f, "{record}.{path}"),
            (Resolution::Several, _) if self.members.len() == 1 => match &*self.members[0].path {
                "" => write!(f, "{record} and on"),
                path => write!(f, "{record}.{path} and on"),
            },
            (Resolution::Several, _) => write!(f, "{record}.{{{}}}", members(", ")),
            (Resolution::Ambiguous, _) => write!(f, "{record}.{{{}}}", members(" | ")),
            (Resolution::Scalar, _) => match &self.variable {
                Some(variable) => write!(f, "(variable {variable})"),
                None => f.write_str("(no record)"),
            },
            (Resolution::Unresolved, _) => f.write_str("(unresolved)"),
        }
    }

    fn write_notes(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        let mut note =
            |note: fmt::Arguments| write!(f, "{}{note}", std::mem::replace(&mut separator, "; "));
        match (&self.op, self.size) {
            (None, _) => {}
            (Some(op), Some(1)) => note(format_args!("{op} of 1 byte"))?,
            (Some(op), Some(size)) => note(format_args!("{op} of {size} bytes"))?,
            (Some(op), None) => note(format_args!("{op} of a run-time size"))?,
        }
        if let Some(reason) = self.reason {
            note(format_args!("{reason}"))?;
        }
        match &self.tbaa {
            None => Ok(()),
            Some(AliasTag { base, access, .. }) if base == access || base.is_empty() => {
                note(format_args!("tbaa {access}"))
            }
            Some(AliasTag { base, access, offset }) => {
                note(format_args!("tbaa {access} at {base}+{offset}"))
            }
        }
    }
}
