//! The text of a table, row by row. Rows may differ in length, and empty ones are left out.

use std::ops::Range;

use esrnn_core::threads::Workers;
use esrnn_core::{Result, ensure, grouping};

/// A block takes no further row past this size, so 32 bits index it.
pub const BLOCK_BYTES: usize = 1 << 22;
const INDEXED_ROWS: usize = 256;
const MAX_ROW_BYTES: usize = 1 << 30;
/// A table's rectangle may have this many cells, and further ones only in proportion to those that are filled.
const FREE_CELLS: usize = 1 << 26;
const CELLS_FOR_EACH_FILLED: usize = 64;

/// Some rows, one after another.
pub struct Block {
    text: Vec<u8>,
    /// Where each cell starts in `text`, and each row in `cell_starts`; then where the last ends.
    cell_starts: Vec<u32>,
    row_starts: Vec<u32>,
    /// Each row's line in the file.
    lines: Vec<u32>,
    /// The cells that are not empty.
    filled: usize,
}

/// Makes the blocks of some rows.
#[derive(Default)]
pub struct Builder {
    pub blocks: Vec<Block>,
    /// For each column, whether any row fills it.
    used: Vec<bool>,
}

/// Which part of a cell is read. Dates and times of day each repeat, where their pairs do not.
#[derive(Clone, Copy)]
pub enum Part {
    Whole,
    /// What comes before any time of day.
    Date,
    /// From the hour before the first colon on.
    Clock,
}

impl Part {
    #[inline(always)]
    fn of(self, cell: &[u8]) -> &[u8] {
        let hour = || {
            let colon = cell.iter().position(|&byte| byte == b':')?;
            Some(colon - cell[..colon].iter().rev().take(2).take_while(|byte| byte.is_ascii_digit()).count())
        };
        match self {
            Self::Whole => cell,
            Self::Date => &cell[..hour().unwrap_or(cell.len())],
            Self::Clock => &cell[hour().unwrap_or(cell.len())..],
        }
    }
}

impl Builder {
    /// Adds a row, unless all its cells are empty and it need not be `kept`.
    pub fn push<'a>(&mut self, cells: impl Iterator<Item = &'a [u8]>, line: u32, kept: bool) -> Result<()> {
        if self.blocks.last().is_none_or(|block| block.text.len() + block.cell_starts.len() > 2 * BLOCK_BYTES)
        {
            let (cell_starts, row_starts) = (vec![0], vec![0]);
            self.blocks.push(Block { text: vec![], cell_starts, row_starts, lines: vec![], filled: 0 });
        }
        let last = self.blocks.len() - 1;
        let block = &mut self.blocks[last];
        let (first, mut filled) = (block.cell_starts.len(), 0);
        for (column, cell) in cells.enumerate() {
            ensure!(block.text.len() + cell.len() + column < MAX_ROW_BYTES, "line {line} is over 1 GiB long");
            block.text.extend_from_slice(cell);
            block.cell_starts.push(block.text.len() as u32);
            if !cell.is_empty() {
                self.used.resize(self.used.len().max(column + 1), false);
                (self.used[column], filled) = (true, filled + 1);
            }
        }
        if filled == 0 && !kept {
            block.cell_starts.truncate(first);
        } else {
            block.row_starts.push(block.cell_starts.len() as u32 - 1);
            block.lines.push(line);
            block.filled += filled;
        }
        Ok(())
    }

    pub fn move_down(&mut self, lines: u32) {
        self.blocks.iter_mut().flat_map(|block| &mut block.lines).for_each(|line| *line += lines);
    }
}

/// Refuses a few cells that span a vast rectangle, which would take memory out of step with the file.
pub fn check_density(rows: usize, columns: usize, filled: usize) -> Result<()> {
    ensure!(
        rows.saturating_mul(columns) <= FREE_CELLS + CELLS_FOR_EACH_FILLED * filled,
        "it has {rows} rows and {columns} columns, but only {filled} cells; past 2^26 cells, 1 in \
         {CELLS_FOR_EACH_FILLED} must be filled. Save it as a long table"
    );
    Ok(())
}

pub struct Cells {
    blocks: Vec<Block>,
    /// The first row of each block.
    firsts: Vec<usize>,
    /// The block of every `INDEXED_ROWS`th row.
    index: Vec<usize>,
    columns: Vec<usize>,
}

impl Cells {
    pub(crate) fn join(parts: Vec<Builder>) -> Result<Self> {
        let width = parts.iter().map(|part| part.used.len()).max().unwrap_or(0);
        let is_used = |column: &usize| parts.iter().any(|part| part.used.get(*column) == Some(&true));
        let columns: Vec<usize> = (0..width).filter(is_used).collect();
        let blocks: Vec<Block> = parts.into_iter().flat_map(|part| part.blocks).collect();
        let mut firsts = vec![0];
        blocks.iter().for_each(|block| firsts.push(firsts[firsts.len() - 1] + block.lines.len()));
        let block_of = |row: usize| firsts.partition_point(|&first| first <= row) - 1;
        let index = (0..firsts[blocks.len()]).step_by(INDEXED_ROWS).map(block_of).collect();
        let cells = Self { blocks, firsts, index, columns };
        let filled = cells.blocks.iter().map(|block| block.filled).sum();
        check_density(cells.rows(), cells.columns.len(), filled)?;
        Ok(cells)
    }

    /// One column, with a row for each text.
    pub fn of_texts<'a>(texts: impl Iterator<Item = &'a [u8]>) -> Result<Self> {
        let mut builder = Builder::default();
        texts.zip(1..).try_for_each(|(text, line)| builder.push([text].into_iter(), line, true))?;
        Self::join(vec![builder])
    }

    pub fn rows(&self) -> usize {
        self.firsts[self.blocks.len()]
    }

    /// Those that any row fills.
    pub fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// Where each row is in the file, from 1.
    pub fn lines(&self) -> impl Iterator<Item = u32> {
        self.blocks.iter().flat_map(|block| block.lines.iter().copied())
    }

    /// How many cells each row has.
    pub fn widths(&self) -> impl Iterator<Item = u32> {
        self.blocks.iter().flat_map(|block| block.row_starts.windows(2).map(|row| row[1] - row[0]))
    }

    /// Empty beyond the row's end, or the table's.
    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> &[u8] {
        if row >= self.rows() {
            return &[];
        }
        let mut at = self.index[row / INDEXED_ROWS];
        while self.firsts[at + 1] <= row {
            at += 1;
        }
        let block = &self.blocks[at];
        let row = row - self.firsts[at];
        let starts = &block.cell_starts[block.row_starts[row] as usize..=block.row_starts[row + 1] as usize];
        match starts.get(column..).unwrap_or_default() {
            [start, end, ..] => &block.text[*start as usize..*end as usize],
            _ => &[],
        }
    }

    /// The distinct texts in order of appearance. Writes the number of each row's to `codes`.
    pub fn distinct(
        &self,
        column: usize,
        rows: Range<usize>,
        part: Part,
        codes: &mut [u32],
        workers: &Workers,
    ) -> Result<Vec<&[u8]>> {
        let text = |row: usize| part.of(self.get(rows.start + row, column));
        Ok(grouping::factorize_by(text, codes, workers)?.into_iter().map(|row| text(row as usize)).collect())
    }
}
