//! The cells of files, and writing results.

use std::borrow::Cow;

use esrnn_tables::{self as tables, Column, Part, Value, Workbook};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use crate::grouping::{call, filled, text_at};

/// The first row, and the one after the last.
type Rows = (usize, usize);

#[pyclass(frozen, module = "esrnn._core")]
struct Cells {
    cells: tables::Cells,
    threads: Option<usize>,
}

impl Cells {
    fn for_each_row<'py>(
        &self,
        py: Python<'py>,
        values: impl Iterator<Item = u32> + Send,
    ) -> PyResult<Bound<'py, PyArray1<u32>>> {
        let fill = |slots: &mut [u32], _: &_| {
            values.enumerate().for_each(|(row, value)| slots[row] = value);
            Ok(())
        };
        Ok(filled(py, self.cells.rows(), self.threads, fill)?.0)
    }
}

#[pymethods]
impl Cells {
    #[staticmethod]
    fn of_delimited(py: Python<'_>, text: &str, delimiter: u8, threads: Option<usize>) -> PyResult<Self> {
        let read = |workers: &_| tables::Cells::of_delimited(text.as_bytes(), delimiter, workers);
        Ok(Self { cells: call(text.len(), threads).run(py, read)?, threads })
    }

    /// `choose` gets each sheet's name and whether it shows any cells, and returns a name.
    #[staticmethod]
    fn of_workbook(
        py: Python<'_>,
        bytes: &[u8],
        choose: &Bound<'_, PyAny>,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let call = || call(100 * bytes.len(), threads);
        let mut workbook = call().run(py, |_| Workbook::open(bytes))?;
        let sheet: String = choose.call1((call().run(py, |_| workbook.sheets())?,))?.extract()?;
        Ok(Self { cells: call().run(py, |workers| workbook.read(&sheet, workers))?, threads })
    }

    #[staticmethod]
    fn of_texts(
        py: Python<'_>,
        letters: PyReadonlyArray1<u8>,
        ends: PyReadonlyArray1<i64>,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let (letters, ends) = (letters.as_slice()?, ends.as_slice()?);
        let texts = (0..ends.len().saturating_sub(1)).map(|row| text_at(letters, ends, row));
        Ok(Self { cells: call(0, threads).run(py, |_| tables::Cells::of_texts(texts))?, threads })
    }

    fn __len__(&self) -> usize {
        self.cells.rows()
    }

    fn columns(&self) -> &[usize] {
        self.cells.columns()
    }

    fn lines<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<u32>>> {
        self.for_each_row(py, self.cells.lines())
    }

    fn widths<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<u32>>> {
        self.for_each_row(py, self.cells.widths())
    }

    fn get(&self, row: usize, column: usize) -> Cow<'_, str> {
        String::from_utf8_lossy(self.cells.get(row, column))
    }

    fn row(&self, row: usize) -> Vec<Cow<'_, str>> {
        self.cells.columns().iter().map(|&column| self.get(row, column)).collect()
    }

    fn sample(&self, column: usize, rows: Rows) -> Vec<Cow<'_, str>> {
        self.cells.sample(column, rows.0..rows.1).map(String::from_utf8_lossy).collect()
    }

    fn holds_numbers(&self, column: usize, rows: Rows) -> bool {
        self.cells.holds_numbers(column, rows.0..rows.1)
    }

    fn distinct<'py>(
        &self,
        py: Python<'py>,
        column: usize,
        rows: Rows,
        part: &str,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let (rows, part) = (
            rows.0..rows.1,
            match part {
                "date" => Part::Date,
                "clock" => Part::Clock,
                _ => Part::Whole,
            },
        );
        let (codes, texts) = filled(py, rows.len(), self.threads, |codes, workers| {
            self.cells.distinct(column, rows, part, codes, workers)
        })?;
        (codes, texts.into_iter().map(String::from_utf8_lossy).collect::<Vec<_>>()).into_pyobject(py)
    }

    /// The values, then the fields of a `Reading`.
    fn numbers<'py>(
        &self,
        py: Python<'py>,
        columns: Vec<usize>,
        rows: Rows,
        mark: char,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let rows = rows.0..rows.1;
        let (values, read) = filled(py, columns.len() * rows.len(), self.threads, |values, workers| {
            self.cells.numbers(&columns, rows, mark, values, workers)
        })?;
        (values, read.fault, read.doubt, read.is_settled, read.has_unmarked).into_pyobject(py)
    }
}

#[pyfunction]
fn is_number(text: &str) -> bool {
    tables::is_number(text.as_bytes())
}

#[pyfunction]
fn is_missing(text: &str) -> bool {
    tables::is_missing(text.as_bytes())
}

#[derive(FromPyObject)]
enum Given<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    /// Codes, their values, and whether those are times.
    Coded(PyReadonlyArray1<'py, u32>, Vec<Bound<'py, PyAny>>, bool),
}

fn value(given: &Bound<'_, PyAny>, is_time: bool) -> Value {
    match (given.extract(), given.extract()) {
        _ if given.is_none() => Value::Empty,
        _ if is_time => Value::Time(given.to_string()),
        (Ok(flag), _) => Value::Flag(flag),
        (_, Ok(integer)) => Value::Integer(integer),
        _ => Value::Text(given.to_string()),
    }
}

/// The bytes of a CSV file or a workbook, in pieces.
#[pyfunction]
fn encode_table<'py>(
    py: Python<'py>,
    names: Vec<String>,
    given: Vec<Given<'py>>,
    as_workbook: bool,
    threads: Option<usize>,
) -> PyResult<Vec<Bound<'py, PyBytes>>> {
    let mut columns = Vec::new();
    for column in &given {
        columns.push(match column {
            Given::Numbers(numbers) => Column::Numbers(numbers.as_slice()?),
            Given::Coded(codes, values, are_times) => {
                Column::Coded(codes.as_slice()?, values.iter().map(|one| value(one, *are_times)).collect())
            }
        });
    }
    let pieces = call(usize::MAX, threads).run(py, |workers| match as_workbook {
        true => Ok(vec![tables::write_workbook(&names, &columns)?]),
        false => tables::write_delimited(&names, &columns, workers),
    })?;
    Ok(pieces.into_iter().map(|piece| PyBytes::new(py, &piece)).collect())
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::add_functions!(module: is_number, is_missing, encode_table);
    module.add("MAX_SHEET_ROWS", tables::MAX_SHEET_ROWS)?;
    module.add_class::<Cells>()
}
