//! Excel workbooks. Each cell becomes text that can be read in only one way.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{Cursor, Read, copy, sink};

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use esrnn_core::threads::Workers;
use esrnn_core::{Error, Result, ensure};

use crate::cells::{Builder, Cells, check_density};
use crate::delimited::trim;

/// Of all of a workbook's parts, and of one sheet's text, in which a shared string counts each time.
const MAX_UNPACKED_BYTES: u64 = 1 << 30;
const UNCALCULATED: &str = "a formula that was never calculated";

pub struct Workbook<'a>(Xlsx<Cursor<&'a [u8]>>);

fn damaged(error: impl Display) -> Error {
    Error::Invalid(format!("it is no .xlsx workbook, or is damaged or encrypted ({error})"))
}

fn check_size(size: u64) -> Result<()> {
    ensure!(
        size <= MAX_UNPACKED_BYTES,
        "it unpacks to over the limit of {} GiB; save it as CSV or Parquet",
        MAX_UNPACKED_BYTES >> 30
    );
    Ok(())
}

/// The sizes that the archive declares are checked first, and then that they are true.
fn check_archive(bytes: &[u8]) -> Result<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut total = 0_u64;
    for index in 0..archive.len() {
        total = total.saturating_add(archive.by_index_raw(index).map_err(damaged)?.size());
    }
    check_size(total)?;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let declared = part.size();
        if copy(&mut part.take(declared + 1), &mut sink()).map_err(damaged)? > declared {
            return Err(damaged("a part is larger than it says"));
        }
    }
    Ok(())
}

fn spell_number(value: f64) -> String {
    let mut text = value.to_string();
    // With exactly three decimals, the point might be taken to group thousands.
    text.extend(text.split_once('.').filter(|parts| parts.1.len() == 3).map(|_| '0'));
    text
}

fn spell_time(time: ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    let fraction = if milli > 0 { format!(".{milli:03}") } else { String::new() };
    let clock = format!("{hour:02}:{minute:02}:{second:02}{fraction}");
    match time.as_f64() {
        0.0..1.0 => clock,
        days if days < 0.0 || time.is_duration() => spell_number(days),
        _ if clock == "00:00:00" => format!("{year:04}-{month:02}-{day:02}"),
        _ => format!("{year:04}-{month:02}-{day:02} {clock}"),
    }
}

fn spell(value: DataRef) -> String {
    match value {
        DataRef::Int(value) => value.to_string(),
        DataRef::Float(value) => spell_number(value),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text,
        DataRef::SharedString(text) => text.to_owned(),
        DataRef::Bool(value) => value.to_string(),
        DataRef::DateTime(time) => spell_time(time),
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    }
}

impl<'a> Workbook<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        check_archive(bytes)?;
        Ok(Self(Xlsx::new(Cursor::new(bytes)).map_err(damaged)?))
    }

    /// Each sheet of cells, and whether it is shown and has any.
    pub fn sheets(&mut self) -> Result<Vec<(String, bool)>> {
        let mut found = Vec::new();
        for sheet in
            self.0.sheets_metadata().to_vec().into_iter().filter(|sheet| sheet.typ == SheetType::WorkSheet)
        {
            let (mut cells, mut is_filled) =
                (self.0.worksheet_cells_reader(&sheet.name).map_err(damaged)?, false);
            while !is_filled && let Some(cell) = cells.next_cell().map_err(damaged)? {
                is_filled = *cell.get_value() != DataRef::Empty;
            }
            found.push((sheet.name, is_filled && sheet.visible == SheetVisible::Visible));
        }
        Ok(found)
    }

    /// For each row that has any, its columns and their text.
    fn rows(&mut self, sheet: &str, workers: &Workers) -> Result<BTreeMap<u32, Vec<(u32, String)>>> {
        let (mut rows, mut size) = (BTreeMap::<u32, Vec<(u32, String)>>::new(), 0);
        let mut cells = self.0.worksheet_cells_reader(sheet).map_err(damaged)?;
        while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
            let is_uncalculated = cell.formula.is_some() && cell.value == DataRef::Empty;
            let text = if is_uncalculated { UNCALCULATED.to_owned() } else { spell(cell.value) };
            size += text.len() as u64;
            check_size(size).and_then(|()| workers.check())?;
            if !text.is_empty() {
                rows.entry(cell.pos.0).or_default().push((cell.pos.1, text));
            }
        }
        drop(cells);
        // A label that is merged down a column belongs to each of its rows.
        for merged in self.0.merge_cells_by_sheet_name(sheet).map_err(damaged)? {
            let (top, column) = merged.start;
            let own = rows.get(&top).filter(|_| merged.end.0 > top);
            let Some(label) = own.and_then(|row| row.iter().find(|cell| cell.0 == column)).cloned() else {
                continue;
            };
            for (_, row) in rows.range_mut(top + 1..=merged.end.0) {
                size += (label.1.len() + size_of_val(&label)) as u64;
                check_size(size)?;
                row.push(label.clone());
            }
        }
        Ok(rows)
    }

    pub fn read(&mut self, sheet: &str, workers: &Workers) -> Result<Cells> {
        let rows = self.rows(sheet, workers)?;
        let mut columns: Vec<u32> = rows.values().flatten().map(|cell| cell.0).collect();
        let filled = columns.len();
        columns.sort_unstable();
        columns.dedup();
        check_density(rows.len(), columns.len(), filled)?;
        let mut builder = Builder::default();
        for (number, row) in rows {
            let mut cells = vec![&[][..]; columns.len()];
            for (column, text) in &row {
                cells[columns.partition_point(|other| other < column)] = trim(text.as_bytes());
            }
            builder.push(cells.into_iter(), number.saturating_add(1), false)?;
        }
        Cells::join(vec![builder])
    }
}
