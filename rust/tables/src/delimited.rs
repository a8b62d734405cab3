//! Delimited text whose lines end in `\n`.

use csv_core::{ReadRecordResult, ReaderBuilder};
use esrnn_core::threads::Workers;
use esrnn_core::{Result, ensure};
use memchr::{memchr, memchr_iter};

use crate::cells::{BLOCK_BYTES, Builder, Cells};

/// Without the spaces around it, and without quotes that spaces hid from the parser.
pub fn trim(cell: &[u8]) -> &[u8] {
    if cell.first().is_some_and(u8::is_ascii_graphic) && cell.last().is_some_and(u8::is_ascii_graphic) {
        return cell;
    }
    match str::from_utf8(cell).map_or(cell, |text| text.trim().as_bytes()) {
        [b'"', inner @ .., b'"'] if cell[0] != b'"' => inner.trim_ascii(),
        trimmed => trimmed,
    }
}

/// The rows of a piece of text, and the number of its lines. Its end counts as that of a line.
fn parse(text: &[u8], delimiter: u8, is_whole: bool, workers: &Workers) -> Result<(Builder, u32)> {
    let mut reader = ReaderBuilder::new().delimiter(delimiter).build();
    let (mut builder, mut record, mut ends) = (Builder::default(), vec![0; 1024], vec![0; 64]);
    let (mut rest, mut blanks) = (text, 0);
    loop {
        // The parser would skip blank lines by itself, and count them into the next row.
        while let [b'\n', after @ ..] = rest {
            (rest, blanks) = (after, blanks + 1);
        }
        let line = (reader.line() + blanks) as u32;
        if rest.is_empty() {
            return Ok((builder, line - 1));
        }
        let (mut length, mut count, mut has_ended, start) = (0, 0, false, rest);
        loop {
            let (result, read, written, ended) =
                reader.read_record(rest, &mut record[length..], &mut ends[count..]);
            (rest, length, count) = (&rest[read..], length + written, count + ended);
            match result {
                ReadRecordResult::OutputFull => record.resize(2 * record.len(), 0),
                ReadRecordResult::OutputEndsFull => ends.resize(2 * ends.len(), 0),
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::Record | ReadRecordResult::End => break,
            }
            if rest.is_empty() {
                ensure!(!has_ended, "line {line} opens a quote (\") that is never closed");
                (rest, has_ended) = (b"\n", true);
            }
        }
        let cells = || (0..count).map(|at| &record[at.checked_sub(1).map_or(0, |at| ends[at])..ends[at]]);
        if (reader.line() + blanks) as u32 > line + 1 {
            // A note may have several lines. With a row's worth of separators or an odd quote, it is rows.
            let raw = &start[..start.len() - if has_ended { 0 } else { rest.len() }];
            let took_rows = |cell: &[u8]| {
                memchr(b'\n', cell).is_some() && memchr_iter(delimiter, cell).count() >= (count - 1).max(1)
            };
            ensure!(
                !cells().any(took_rows) && memchr_iter(b'"', raw).count().is_multiple_of(2),
                "line {line} opens a quote (\") that runs on to line {}, over what look like rows",
                reader.line() + blanks - 1
            );
        }
        builder.push(cells().map(trim), line, false)?;
        if is_whole {
            workers.check()?;
        }
    }
}

impl Cells {
    /// Refuses a quote that would take rows into a cell.
    pub fn of_delimited(text: &[u8], delimiter: u8, workers: &Workers) -> Result<Self> {
        let (mut pieces, mut rest) = (Vec::new(), text);
        while !rest.is_empty() {
            let beyond = rest.get(BLOCK_BYTES..).and_then(|beyond| memchr(b'\n', beyond));
            let (piece, after) = rest.split_at(beyond.map_or(rest.len(), |at| BLOCK_BYTES + at + 1));
            pieces.push(piece);
            rest = after;
        }
        // A piece that ends inside a quoted cell fails, and only then must the text be read in one go.
        let mut parts = workers
            .try_map(pieces, |piece| parse(piece, delimiter, false, workers))
            .or_else(|_| parse(text, delimiter, true, workers).map(|whole| vec![whole]))?;
        let mut above = 0_u32;
        for (builder, lines) in &mut parts {
            ensure!(above.checked_add(*lines).is_some(), "it has over 2^32 lines");
            builder.move_down(above);
            above += *lines;
        }
        Self::join(parts.into_iter().map(|part| part.0).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Cells> {
        Cells::of_delimited(text.as_bytes(), b',', &Workers::new(Some(2)))
    }

    #[test]
    fn rows_keep_their_lines_across_pieces_and_quoted_breaks() {
        for row in ["a,\"b c\", 1\n\n", "a,\"b\nc\", 1\n"] {
            let count = 2 * BLOCK_BYTES / row.len();
            let cells = read(&(row.repeat(count) + "last")).unwrap();
            assert!(cells.lines().eq((0..=count as u32).map(|row| 2 * row + 1)));
            assert_eq!(
                [cells.get(count - 1, 2), cells.get(count, 0), cells.get(count, 1)],
                [&b"1"[..], b"last", b""]
            );
        }
    }

    #[test]
    fn a_stray_quote_is_refused_with_its_line() {
        for text in ["a,1\n\n\"b,2\nc,3\n", "a,1\n\n\"b,2\n\"c,3\n", "a,1\n\nb,\"2"] {
            assert!(read(text).err().unwrap().to_string().starts_with("line 3 opens a quote"), "{text}");
        }
    }
}
