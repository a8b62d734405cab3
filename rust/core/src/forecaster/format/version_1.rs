//! Version 1 had no list of feature blocks, and one tensor for all networks.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Stored, damaged};
use crate::Result;
use crate::nn::Shape;

const BLOCKS: [&str; 5] = ["window", "smoothing", "trend", "cycles", "season_shape"];

/// The length of the window, which followed from the periods.
fn window(periods: &[u32]) -> u64 {
    let [first, last] = [periods.first(), periods.last()].map(|period| u64::from(*period.unwrap_or(&1)));
    let chunk = first.clamp(4, 48);
    chunk * ((4 * first).max(last + first).min(192) / chunk).clamp(4, 8)
}

pub fn migrate(stored: Stored) -> Result<Stored> {
    let mut model: Value = serde_json::from_str(&stored.description).map_err(damaged)?;
    let periods = Vec::<u32>::deserialize(&model["periods"]).map_err(damaged)?;
    let members = model["members"].as_array().into_iter().flatten().enumerate();
    let members = members.map(|(index, member)| (format!("corrector.{index}"), &member["network"]));
    let intervals = Some(&model["intervals"]["network"]).filter(|network| !network.is_null());
    let mut weights = stored.tensors.get("weights").map_or(&[][..], Vec::as_slice);
    let mut tensors = BTreeMap::new();
    for (name, network) in members.chain(intervals.map(|network| ("intervals".into(), network))) {
        let shape = Shape::deserialize(&network["shape"]).map_err(damaged)?;
        let own = shape.is_valid().then(|| weights.split_off(..shape.parameter_count())).flatten();
        tensors.insert(name, own.ok_or_else(|| damaged("a network has the wrong size"))?.to_vec());
    }
    if !weights.is_empty() {
        return Err(damaged("it has weights that no network uses"));
    }
    model["features"] = json!({"blocks": BLOCKS, "window": window(&periods)});
    Ok(Stored { description: model.to_string(), tensors })
}
