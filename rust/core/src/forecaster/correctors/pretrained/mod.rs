//! The pretrained corrector: one network that gives the quantiles of any step of any series.

pub mod head;

use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

use crate::forecaster::distribution::quantiles::{KNOTS, MEDIAN};
use crate::forecaster::features::pretrained::{Example, Layout};
use crate::nn::{BATCH, ConditionedPass, ConditionedShape};
use crate::random::Rng;
use crate::simd::Aligned;
use crate::storage::{self, Array};
use crate::{Error, Result, ensure};
use head::Head;

/// What `make pretrain` wrote.
static BUILT_IN: &[u8] = include_bytes!("../../../../weights/pretrained.safetensors");
const KIND: &str = "pretrained";
const VERSION: u32 = 1;
/// The logarithms of how far a median may rise above all that was seen, and any quantile above either.
const MAX_GROWTH: f64 = 6.0;
const MAX_TAIL: f64 = 3.5;

/// The network, and the feature blocks that it reads.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pretrained {
    pub(crate) blocks: Vec<String>,
    pub(crate) shape: ConditionedShape,
    /// The checksum of the weights that it is, or was tuned from.
    #[serde(default)]
    pub(crate) source: String,
    #[serde(skip)]
    pub(crate) parameters: Arc<Aligned<f32>>,
}

impl Pretrained {
    /// An untrained one that reads every block. Widths are multiples of 16.
    pub fn untrained(trunk: &[usize], width: usize, depth: usize, seed: u64) -> Result<Self> {
        let blocks = Layout::all_blocks();
        let count = Layout::new(&blocks)?.count;
        let outputs = Head::new(count.levels, count.shapes, count.directions).outputs();
        let shape = ConditionedShape {
            context: count.context,
            trunk: trunk.to_vec(),
            inputs: count.features,
            width,
            depth,
            outputs,
        };
        ensure!(shape.parameter_count().is_some(), "widths must be multiples of 16, and the layers few");
        let parameters = Arc::new(shape.initial_parameters(&mut Rng::new(seed, 0)));
        Ok(Self { blocks, shape, source: String::new(), parameters })
    }

    /// The one in the library.
    pub fn built_in() -> Result<Self> {
        static PARSED: LazyLock<Result<Pretrained>> = LazyLock::new(|| Pretrained::from_file(BUILT_IN));
        PARSED.clone()
    }

    /// The inverse of [`to_file`](Self::to_file).
    pub fn from_file(file: &[u8]) -> Result<Self> {
        let (_, description, arrays) = storage::decode(KIND, VERSION, file)?;
        let mut network: Self =
            serde_json::from_str(&description).map_err(|error| Error::Invalid(error.to_string()))?;
        let bytes = arrays.first().map_or(&[][..], |array| array.bytes);
        let values: Vec<f32> = bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect();
        ensure!(
            network.shape.parameter_count() == Some(values.len()),
            "the weights do not match their shape"
        );
        (network.source, network.parameters) =
            (format!("{:08x}", crc32fast::hash(bytes)), Arc::new(Aligned::from_slice(&values)));
        network.reader()?;
        Ok(network)
    }

    /// Its description and weights, in the container of model files.
    pub fn to_file(&self) -> Result<Vec<u8>> {
        let bytes: Vec<u8> = self.parameters.iter().flat_map(|value| value.to_le_bytes()).collect();
        let description = serde_json::to_string(self).map_err(|error| Error::Invalid(error.to_string()))?;
        let weights = Array {
            name: "weights".into(),
            dtype: "F32".into(),
            shape: vec![self.parameters.len()],
            bytes: &bytes,
        };
        storage::encode(KIND, VERSION, &description, &[weights])
    }

    /// What it takes to run it. Fails unless its blocks are known, and give what its shape takes.
    pub(crate) fn reader(&self) -> Result<Reader<'_>> {
        let (layout, shape) = (Layout::new(&self.blocks)?, &self.shape);
        let head = Head::new(layout.count.levels, layout.count.shapes, layout.count.directions);
        let sizes = (layout.count.context, layout.count.features, head.outputs());
        ensure!(
            sizes == (shape.context, shape.inputs, shape.outputs),
            "the pretrained network does not match its feature blocks"
        );
        Ok(Reader { network: self, layout, head })
    }
}

pub struct Reader<'a> {
    pub network: &'a Pretrained,
    pub layout: Layout,
    pub head: Head,
}

impl Reader<'_> {
    /// For each example, each step's quantiles on the transformed scale.
    pub fn quantiles(&self, examples: &[&Example]) -> Vec<Vec<[f64; KNOTS]>> {
        let (shape, mut scratch) = (&self.network.shape, self.head.scratch());
        let mut all: Vec<Vec<_>> =
            examples.iter().map(|example| Vec::with_capacity(example.steps())).collect();
        for (examples, results) in examples.chunks(BATCH).zip(all.chunks_mut(BATCH)) {
            let rows: Vec<_> = examples
                .iter()
                .enumerate()
                .flat_map(|(owner, example)| (0..example.steps()).map(move |step| (owner, step)))
                .collect();
            let mut pass = ConditionedPass::new(shape, examples.len(), rows.len().min(BATCH / 2));
            pass.start(&self.network.parameters, examples.iter().map(|example| &example.context[..]));
            for rows in rows.chunks(BATCH / 2) {
                let outputs = pass.forward(
                    &self.network.parameters,
                    rows.iter().map(|&(owner, step)| {
                        (owner, &examples[owner].features[step * shape.inputs..][..shape.inputs])
                    }),
                );
                for (&(owner, step), outputs) in rows.iter().zip(outputs.chunks(shape.outputs)) {
                    let quantiles = self.head.quantiles(examples[owner], step, outputs, &mut scratch);
                    results[owner].push(bounded(examples[owner], step, quantiles));
                }
            }
        }
        all
    }
}

/// A step's quantiles on the transformed scale. That is a logarithm, so a stray output would be absurd.
fn bounded(example: &Example, step: usize, quantiles: [f32; KNOTS]) -> [f64; KNOTS] {
    let known = f64::from(example.highest.max(example.bases[step]));
    let median =
        example.transformed(step, quantiles[MEDIAN]).max(-MAX_GROWTH - known.abs()).min(known + MAX_GROWTH);
    let (least, most) = (median - MAX_TAIL - MAX_GROWTH, known.max(median) + MAX_TAIL);
    quantiles
        .map(|z| (median + f64::from(z - quantiles[MEDIAN]) * f64::from(example.scale)).max(least).min(most))
}
