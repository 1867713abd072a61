//! Plain-text tables for the reports.

use std::fmt::{self, Formatter, Write};

/// A user's name with its control characters escaped, so that it stays on its line.
pub fn printable(name: &str) -> String {
    let mut text = String::with_capacity(name.len());
    for c in name.chars() {
        if c.is_control() { text.extend(c.escape_default()) } else { text.push(c) }
    }
    text
}

/// Such as `1 hole` or `2 holes`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Keeps the first bytes of a text, and then stops its writer with an error.
pub struct Start {
    pub text: String,
    room: usize,
}

impl Start {
    pub fn new(room: usize) -> Self {
        Self { text: String::new(), room }
    }
}

impl Write for Start {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        let kept = &piece[..piece.floor_char_boundary(self.room)];
        self.text += kept;
        self.room -= kept.len();
        if kept.len() < piece.len() { Err(fmt::Error) } else { Ok(()) }
    }
}

/// Writes indented rows with their cells lined up. A column that is all empty takes no room.
pub fn write_columns<const N: usize>(f: &mut Formatter<'_>, rows: Vec<[String; N]>) -> fmt::Result {
    // One long cell, such as a template's name, does not push every row apart.
    const WIDEST: usize = 40;
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| printable(&cell))).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [_; N] = std::array::from_fn(|column| width(column).unwrap_or(0).min(WIDEST));
    rows.iter().try_for_each(|row| {
        let used = row.iter().rposition(|cell| !cell.is_empty()).unwrap_or(0);
        for (cell, width) in row[..used].iter().zip(widths).filter(|(_, width)| *width > 0) {
            write!(f, "  {cell:width$}")?;
        }
        writeln!(f, "  {}", row[used])
    })
}
