//! Version 1 had no list of feature blocks, one tensor for all networks, and a straight line for each regressor.
//!
//! Its core knew neither the frequency nor which columns were categories, so the caller adds `frequency` and
//! `regressors` to its settings, as version 2 has them.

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

/// The mean of one column's effect across series. Its variance was zero if it showed none.
#[derive(Deserialize)]
struct Effect {
    mean: f32,
    variance: f32,
}

/// Each regressor's pooled effect becomes what series borrow.
fn setup(model: &Value, periods: &[u32]) -> Result<Value> {
    let columns = Vec::<usize>::deserialize(&model["settings"]["regressors"]).map_err(damaged)?;
    let effects = Vec::<Effect>::deserialize(&model["effects"]).map_err(damaged)?;
    let (mut effects, mut regressors, mut terms) = (&effects[..], Vec::new(), BTreeMap::new());
    for (index, &categories) in columns.iter().enumerate() {
        let (name, regressor, width, size) = match categories {
            // A linear column holds half of a regressor's deviation.
            0 => ("linear", json!({"number": {"relative": null, "usual": 0.0, "spread": 0.0}}), 1, 2.0),
            _ => ("categories", json!({"category": categories}), categories - 1, 1.0),
        };
        let own = effects.split_off(..width).ok_or_else(|| damaged("a regressor has no effect"))?;
        let mean: Vec<f32> = own.iter().map(|effect| size * effect.mean).collect();
        let variance = own.iter().all(|effect| effect.variance == 0.0).then_some(0.0);
        terms.insert(format!("{name}.{index}"), json!({"mean": mean, "variance": variance}));
        regressors.push(regressor);
    }
    Ok(json!({"periods": periods, "regressors": regressors, "panel": {"terms": terms}}))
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
    model["setup"] = setup(&model, &periods)?;
    for (name, value) in
        [("detect_seasons", json!(false)), ("holiday_names", Value::Null), ("event_names", json!(0))]
    {
        model["settings"].as_object_mut().ok_or_else(|| damaged("no settings"))?.insert(name.into(), value);
    }
    model["blend"] = json!({"members": model["members"]});
    model["features"] = json!({"blocks": BLOCKS, "window": window(&periods)});
    Ok(Stored { description: model.to_string(), tensors })
}
