//! A model's state as versioned text, which is what a pickle holds.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, ensure};

const STATE_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    version: u32,
    state: T,
}

fn damaged(error: serde_json::Error) -> Error {
    Error::Invalid(format!("the stored state is damaged: {error}"))
}

/// A model that can be stored, and then continues with the same bits.
pub trait Stored: Serialize + DeserializeOwned {
    /// Fails if the parts of a state that was read back do not agree.
    fn check(&self) -> Result<()>;

    /// The whole state.
    fn to_text(&self) -> Result<String> {
        serde_json::to_string(&Envelope { version: STATE_VERSION, state: self }).map_err(damaged)
    }

    /// The inverse of [`to_text`](Self::to_text).
    fn from_text(text: &str) -> Result<Self> {
        let version = serde_json::from_str::<Envelope<serde::de::IgnoredAny>>(text).map_err(damaged)?.version;
        ensure!(
            version == STATE_VERSION,
            "the state has version {version}, and this release reads {STATE_VERSION}; upgrade to a newer esrnn"
        );
        let model = serde_json::from_str::<Envelope<Self>>(text).map_err(damaged)?.state;
        model.check().map(|()| model)
    }
}
