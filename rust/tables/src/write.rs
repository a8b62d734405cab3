//! Results as CSV or as a workbook. In both, a user's text stays text.

use esrnn_core::threads::Workers;
use esrnn_core::{Error, Result, ensure};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, XlsxError};

/// Below a header.
pub const MAX_SHEET_ROWS: usize = 1_048_575;
const TASK_ROWS: usize = 1 << 15;
/// In letters: enough for a date and its time, which would otherwise show as hashes.
const COLUMN_WIDTH: u8 = 19;

/// What a cell holds.
#[derive(Clone, Debug)]
pub enum Value {
    Empty,
    Text(String),
    Integer(i64),
    Flag(bool),
    /// In ISO's spelling.
    Time(String),
}

pub enum Column<'a> {
    /// NaN is an empty cell.
    Numbers(&'a [f64]),
    /// For each row, an index into the values.
    Coded(&'a [u32], Vec<Value>),
}

/// The number of rows.
fn check(columns: &[Column]) -> Result<usize> {
    let rows = |column: &Column| match column {
        Column::Numbers(numbers) => Some(numbers.len()),
        Column::Coded(codes, values) => {
            codes.iter().all(|&code| (code as usize) < values.len()).then_some(codes.len())
        }
    };
    let count = columns.first().and_then(rows).unwrap_or(0);
    ensure!(
        columns.iter().all(|column| rows(column) == Some(count)),
        "each column needs a value for each row"
    );
    Ok(count)
}

/// A spreadsheet would run text that starts like a formula, unless it is a plain number.
fn escape(text: &str) -> Vec<u8> {
    let is_plain = text.parse::<f64>().is_ok_and(f64::is_finite);
    let runs =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']) && !is_plain;
    let safe = format!("{}{text}", if runs { "'" } else { "" });
    // Spreadsheets of other locales split at semicolons or tabs.
    if safe.contains([',', ';', '\t', '"', '\n', '\r']) {
        format!("\"{}\"", safe.replace('"', "\"\""))
    } else {
        safe
    }
    .into_bytes()
}

fn spell(value: &Value) -> Vec<u8> {
    match value {
        Value::Empty => Vec::new(),
        Value::Text(text) => escape(text),
        Value::Integer(integer) => integer.to_string().into_bytes(),
        Value::Flag(flag) => flag.to_string().into_bytes(),
        Value::Time(text) => text.clone().into_bytes(),
    }
}

/// The text, in pieces.
pub fn write_delimited(names: &[String], columns: &[Column], workers: &Workers) -> Result<Vec<Vec<u8>>> {
    let count = check(columns)?;
    let spelled = |column: &Column| match column {
        Column::Numbers(_) => Vec::new(),
        Column::Coded(_, values) => values.iter().map(spell).collect(),
    };
    let spelled: Vec<Vec<Vec<u8>>> = columns.iter().map(spelled).collect();
    let mut pieces = workers.map((0..count).step_by(TASK_ROWS), |first| {
        let (mut text, mut digits) = (Vec::new(), ryu::Buffer::new());
        for row in (first..count).take(TASK_ROWS) {
            for (at, (column, spelled)) in columns.iter().zip(&spelled).enumerate() {
                text.extend_from_slice(match column {
                    Column::Numbers(numbers) if numbers[row].is_nan() => &[],
                    Column::Numbers(numbers) => digits.format(numbers[row]).as_bytes(),
                    Column::Coded(codes, _) => &spelled[codes[row] as usize],
                });
                text.push(if at + 1 < columns.len() { b',' } else { b'\n' });
            }
        }
        text
    })?;
    let mut header = names.iter().map(|name| escape(name)).collect::<Vec<_>>().join(&b',');
    header.push(b'\n');
    pieces.insert(0, header);
    Ok(pieces)
}

fn fill_workbook(names: &[String], columns: &[Column]) -> std::result::Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    let (sheet, bold) = (workbook.add_worksheet(), Format::new().set_bold());
    let [day, moment] =
        ["yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"].map(|format| Format::new().set_num_format(format));
    sheet.set_freeze_panes(1, 0)?;
    for ((name, column), at) in names.iter().zip(columns).zip(0..) {
        sheet.write_string_with_format(0, at, name, &bold)?.set_column_width(at, COLUMN_WIDTH)?;
        match column {
            Column::Numbers(numbers) => {
                for (&number, row) in numbers.iter().zip(1..).filter(|cell| !cell.0.is_nan()) {
                    sheet.write_number(row, at, number)?;
                }
            }
            Column::Coded(codes, values) => {
                for (&code, row) in codes.iter().zip(1..) {
                    match &values[code as usize] {
                        Value::Empty => continue,
                        Value::Text(text) => sheet.write_string(row, at, text),
                        Value::Flag(flag) => sheet.write_boolean(row, at, *flag),
                        // A spreadsheet keeps 15 digits.
                        Value::Integer(long) if long.unsigned_abs() >= 10_u64.pow(15) => {
                            sheet.write_string(row, at, long.to_string())
                        }
                        Value::Integer(integer) => sheet.write_number(row, at, *integer as f64),
                        // It has no time zones, and no years before 1900.
                        Value::Time(text) => match ExcelDateTime::parse_from_str(text) {
                            Ok(time) if !text.get(10..).unwrap_or_default().contains(['+', '-']) => sheet
                                .write_datetime_with_format(
                                    row,
                                    at,
                                    time,
                                    if text.len() > 10 { &moment } else { &day },
                                ),
                            _ => sheet.write_string(row, at, text),
                        },
                    }?;
                }
            }
        }
    }
    workbook.save_to_buffer()
}

pub fn write_workbook(names: &[String], columns: &[Column]) -> Result<Vec<u8>> {
    let count = check(columns)?;
    ensure!(
        count <= MAX_SHEET_ROWS,
        "a sheet holds {MAX_SHEET_ROWS} rows, not {count}; write CSV or Parquet"
    );
    fill_workbook(names, columns)
        .map_err(|error| Error::Invalid(format!("cannot write the workbook: {error}")))
}
