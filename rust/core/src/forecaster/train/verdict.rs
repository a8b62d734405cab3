//! Turns the held-back evidence into a blend, and into the scores that a summary shows.

use super::candidate::Candidate;
use super::evidence::Evidence;
use super::samples::Samples;
use super::tuning::Tuning;
use crate::forecaster::correctors::blend::{Blend, Member};
use crate::forecaster::model::Score;

/// A candidate, and its corrections of the held-back rows.
type Tried = (Candidate, Vec<f32>);

fn average(alike: &[Tried]) -> Vec<f32> {
    (0..alike[0].1.len())
        .map(|i| alike.iter().map(|one| one.1[i]).sum::<f32>() / alike.len() as f32)
        .collect()
}

/// The loss over both classes of series.
fn total(losses: impl Fn(bool) -> Vec<f64>) -> f64 {
    losses(false).into_iter().chain(losses(true)).sum::<f64>() + 1e-12
}

/// Candidates of one kind are next to each other, and share its weight.
pub fn judge(
    samples: &Samples,
    rows: &[usize],
    candidates: &[Tried],
    tuning: Option<&Tuning>,
) -> (Blend, Vec<Score>) {
    let groups: Vec<&[Tried]> = candidates.chunk_by(|a, b| a.0.kind == b.0.kind).collect();
    let mut evidence = Evidence {
        samples,
        rows,
        kinds: groups.iter().map(|alike| Some(alike[0].0.kind)).chain(tuning.map(|_| None)).collect(),
        corrections: groups.iter().map(|alike| average(alike)).collect(),
        reference: tuning.map(|tuning| &tuning.references[1][..]),
    };
    let weights = [false, true].map(|intermittent| evidence.weigh(intermittent));
    let weights_of = |index: usize, parts: usize| {
        weights.each_ref().map(|class| class.get(index).map_or(0.0, |weight| (weight / parts as f64) as f32))
    };
    let mut blend = Blend { backbone: weights_of(groups.len(), 1), ..Blend::default() };

    // Scores give the weights of the commoner class.
    let main =
        &weights[usize::from(evidence.losses(true, 0.0, &[]).len() > evidence.losses(false, 0.0, &[]).len())];
    let (backbone, taken) =
        (total(|class| evidence.losses(class, 0.0, &[])), main.iter().fold(0.0, |sum, weight| sum + weight));
    let score = |name: &str, loss: f64, weight| Score { name: name.into(), error: loss / backbone, weight };
    let mut scores = vec![score("backbone", backbone, 1.0)];
    for (index, alike) in groups.iter().enumerate() {
        let (kind, weights) = (alike[0].0.kind, weights_of(index, alike.len()));
        scores.push(score(
            kind.name(),
            total(|class| evidence.blend_losses(class, &evidence.alone(index))),
            main[index],
        ));
        blend.members.extend(alike.iter().map(|(candidate, _)| Member {
            kind,
            weights,
            network: candidate.network.clone(),
        }));
    }
    let blended = total(|class| evidence.blend_losses(class, &weights[usize::from(class)]));
    if let Some(Tuning { share, references, .. }) = tuning {
        let (tuned, left) = (total(|class| evidence.blend_losses(class, &[])), (1.0 - taken).max(0.0));
        evidence.reference = Some(&references[0]);
        scores.push(score(
            "pretrained",
            total(|class| evidence.blend_losses(class, &[])),
            left * (1.0 - share),
        ));
        scores.extend((*share > 0.0).then(|| score("tuned", tuned, left * share)));
    }
    if scores.len() > 1 {
        scores.push(score("blend", blended, scores[1..].iter().fold(0.0, |sum, score| sum + score.weight)));
    }
    (blend, scores)
}
