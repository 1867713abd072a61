//! Turns a long report into [`Text`] a piece at a time.

use std::fmt::{self, Display, Write};

use crate::support::text::{Sink, Text};

/// What a report displays as, without ever holding it in one block.
pub fn in_pieces(report: impl Display) -> Text {
    let mut text = Text::default();
    _ = pour(report, &mut |piece| {
        text.push(piece);
        Ok(())
    });
    text
}

/// Gives a sink what a report displays as, some kilobytes at a time.
pub fn pour(report: impl Display, sink: Sink<'_>) -> fmt::Result {
    struct Gatherer<'s>(Sink<'s>, String);
    impl Write for Gatherer<'_> {
        fn write_str(&mut self, more: &str) -> fmt::Result {
            const GATHERED: usize = 32 << 10;
            let Self(sink, gathered) = self;
            if gathered.len() + more.len() > GATHERED {
                sink(gathered)?;
                gathered.clear();
            }
            gathered.write_str(more)
        }
    }
    let mut gatherer = Gatherer(sink, String::new());
    write!(gatherer, "{report}")?;
    (gatherer.0)(&gatherer.1)
}
