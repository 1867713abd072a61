//! Plain-text tables for the reports.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};

/// Whether each byte is a character that takes one column.
fn is_plain(text: &str) -> bool {
    text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'))
}

/// A user's name with its control characters escaped, so that it stays on its line.
pub fn printable(name: &str) -> Cow<'_, str> {
    if is_plain(name) {
        return name.into();
    }
    let mut text = String::with_capacity(name.len());
    for c in name.chars() {
        if c.is_control() { text.extend(c.escape_default()) } else { text.push(c) }
    }
    text.into()
}

/// Displays as the value, or as nothing.
pub fn or_blank(value: Option<impl Display>) -> impl Display {
    fmt::from_fn(move |f| value.as_ref().map_or(Ok(()), |it| it.fmt(f)))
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

/// Rows of `N` printable cells.
#[derive(Default)]
pub struct Table<const N: usize> {
    /// The cells, one after another.
    text: String,
    /// Where the cells of each row end.
    ends: Vec<[usize; N]>,
}

impl<const N: usize> Table<N> {
    pub fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
    }

    pub fn push(&mut self, cells: [&dyn Display; N]) {
        let ends = cells.map(|cell| {
            let start = self.text.len();
            _ = write!(self.text, "{cell}");
            if let Cow::Owned(escaped) = printable(&self.text[start..]) {
                self.text.replace_range(start.., &escaped);
            }
            self.text.len()
        });
        self.ends.push(ends);
    }

    /// How many rows it has.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn row(&self, row: usize) -> [&str; N] {
        let mut start = row.checked_sub(1).map_or(0, |above| self.ends[above][N - 1]);
        self.ends[row].map(|end| &self.text[std::mem::replace(&mut start, end)..end])
    }

    pub fn rows(&self) -> impl Iterator<Item = [&str; N]> + Clone {
        (0..self.len()).map(|row| self.row(row))
    }
}

/// Of the widest cell in each column.
pub fn widths<'t, const N: usize>(rows: impl Iterator<Item = [&'t str; N]>) -> [usize; N] {
    rows.fold([0; N], |widest, row| std::array::from_fn(|it| widest[it].max(width(row[it]))))
}

fn width(cell: &str) -> usize {
    if cell.is_ascii() { cell.len() } else { cell.chars().count() }
}

/// One long cell, such as a template's name, does not push every row further apart than this.
const WIDEST: usize = 40;

/// The spaces that fill a column beside a cell.
pub fn filling(cell: &str, column: usize) -> &'static str {
    const SPACES: &str = "                                        ";
    &SPACES[..column.min(WIDEST).saturating_sub(width(cell))]
}

/// Writes indented lines with the cells lined up on the left. A column that is all empty takes no room.
pub fn write_rows<'t, const N: usize>(
    f: &mut fmt::Formatter<'_>,
    mut rows: impl Iterator<Item = [&'t str; N]> + Clone,
) -> fmt::Result {
    let (widths, mut line) = (widths(rows.clone()), String::with_capacity(256));
    rows.try_for_each(|row| {
        line.clear();
        let last = row.iter().rposition(|cell| !cell.is_empty()).unwrap_or(0);
        for (cell, width) in row[..last].iter().zip(widths).filter(|it| it.1 > 0) {
            line.extend(["  ", cell, filling(cell, width)]);
        }
        line.extend(["  ", row[last], "\n"]);
        f.write_str(&line)
    })
}
