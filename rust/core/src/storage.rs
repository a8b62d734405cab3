//! The model file: one safetensors container with JSON metadata and a checksum over everything.

use std::borrow::Cow;
use std::collections::HashMap;

use safetensors::{Dtype, SafeTensors, View};

use crate::{Error, Result, ensure};

const CHECKSUM_KEY: &[u8] = b"\"checksum\":\"";
const BLANK: &str = "00000000";

/// A named array, as little-endian bytes.
pub struct Array<'a> {
    /// Its name in the file.
    pub name: String,
    /// `"F32"`, `"F64"`, `"I64"`, `"U32"` or `"U8"`.
    pub dtype: String,
    /// Its dimensions.
    pub shape: Vec<usize>,
    /// Its values, row-major.
    pub bytes: &'a [u8],
}

const DTYPES: [Dtype; 5] = [Dtype::F32, Dtype::F64, Dtype::I64, Dtype::U32, Dtype::U8];

struct Typed<'a>(&'a Array<'a>, Dtype);

impl View for Typed<'_> {
    fn dtype(&self) -> Dtype {
        self.1
    }
    fn shape(&self) -> &[usize] {
        &self.0.shape
    }
    fn data(&self) -> Cow<'_, [u8]> {
        self.0.bytes.into()
    }
    fn data_len(&self) -> usize {
        self.0.bytes.len()
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("not an esrnn model file, or one that is cut or damaged ({cause})"))
}

/// Where the checksum's digits are, and what they should be: the CRC-32 of the file with zeros in their place.
/// Quotes inside JSON strings are escaped, so no text of a user can pass for the key.
fn checksum(file: &[u8]) -> Result<(std::ops::Range<usize>, String)> {
    let key = file.windows(CHECKSUM_KEY.len()).position(|window| window == CHECKSUM_KEY);
    let start = key.ok_or_else(|| damaged("no checksum"))? + CHECKSUM_KEY.len();
    let digits = start..start + BLANK.len();
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&file[..start]);
    hasher.update(BLANK.as_bytes());
    hasher.update(file.get(digits.end..).ok_or_else(|| damaged("no checksum"))?);
    Ok((digits, format!("{:08x}", hasher.finalize())))
}

/// The library writes metadata in the order of a hash map. Sorted, one model always gives the same bytes.
fn sort_header(file: &mut [u8]) -> Result<()> {
    let (length, rest) = file.split_first_chunk_mut().ok_or_else(|| damaged("no header"))?;
    let header = &mut rest[..u64::from_le_bytes(*length) as usize];
    let sorted = serde_json::from_slice::<serde_json::Value>(header).map_err(damaged)?.to_string();
    header[..sorted.len()].copy_from_slice(sorted.as_bytes());
    Ok(())
}

/// The bytes of a file that holds a model of this `kind` and format `version`, described by the JSON text `model`.
pub fn encode(kind: &str, version: u32, model: &str, arrays: &[Array]) -> Result<Vec<u8>> {
    let version = version.to_string();
    let metadata =
        [("format_version", version.as_str()), ("kind", kind), ("model", model), ("checksum", BLANK)];
    let metadata: HashMap<_, _> =
        metadata.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
    let mut views = Vec::new();
    for array in arrays {
        let dtype = DTYPES.into_iter().find(|dtype| dtype.to_string() == array.dtype);
        let dtype = dtype.ok_or_else(|| Error::Invalid(format!("cannot store {} values", array.dtype)))?;
        views.push((&array.name, Typed(array, dtype)));
    }
    let mut file =
        safetensors::serialize(views, Some(metadata)).map_err(|error| Error::Invalid(error.to_string()))?;
    sort_header(&mut file)?;
    let (digits, sum) = checksum(&file)?;
    file[digits].copy_from_slice(sum.as_bytes());
    Ok(file)
}

/// The format version, the description and the arrays in a file. It must be whole, and hold a model of this `kind`
/// in a version up to `newest`.
pub fn decode<'a>(kind: &str, newest: u32, file: &'a [u8]) -> Result<(u32, String, Vec<Array<'a>>)> {
    let (digits, sum) = checksum(file)?;
    if &file[digits] != sum.as_bytes() {
        return Err(damaged("its checksum does not match"));
    }
    let (_, header) = SafeTensors::read_metadata(file).map_err(damaged)?;
    let field = |name: &str| {
        let value = header.metadata().as_ref().and_then(|metadata| metadata.get(name));
        value.ok_or_else(|| damaged(format!("no {name}")))
    };
    let (version, found) = (field("format_version")?, field("kind")?);
    ensure!(found == kind, "the file holds a model of kind {found:.40}, not {kind}");
    let version = (1..=newest).find(|known| known.to_string() == *version).ok_or_else(|| {
        Error::Invalid(format!("the file has format version {version:.20}, and this release reads up to {newest}; upgrade to a newer esrnn"))
    })?;
    let mut arrays = Vec::new();
    for (name, view) in SafeTensors::deserialize(file).map_err(damaged)?.tensors() {
        ensure!(DTYPES.contains(&view.dtype()), "the file holds an array of unknown type {}", view.dtype());
        arrays.push(Array {
            name,
            dtype: view.dtype().to_string(),
            shape: view.shape().to_vec(),
            bytes: view.data(),
        });
    }
    Ok((version, field("model")?.clone(), arrays))
}
