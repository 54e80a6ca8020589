//! A program's shaders, as it or its dump tells of them, and finding the one that the user means.

mod dump;

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use serde::Serialize;
use vkmend_formats::live::{ShaderList, ShaderUse};
use vkmend_formats::{ShaderId, Subject};
use vkmend_spirv::Stage;

pub(crate) use self::dump::read as read_dump;
use crate::ui::joined;

#[derive(Clone, Serialize)]
pub(crate) struct Listed {
    pub id: ShaderId,
    pub name: Option<String>,
    pub stages: Vec<Stage>,
    pub bytes: u64,
    /// Those that changed it.
    pub passes: Vec<String>,
    /// Of all its pipelines. `None` if it was in none, or the dump is an older one.
    pub compile_ms: Option<f64>,
    #[serde(flatten)]
    pub now: Option<Now>,
}

/// In a running program.
#[derive(Clone, Serialize)]
pub(crate) struct Now {
    pub replaced: bool,
    pub binds_per_frame: f64,
    pub ever_bound: bool,
}

impl Listed {
    pub(crate) fn all(ShaderList { shaders, frames, .. }: ShaderList) -> Vec<Self> {
        let listed = |shader: ShaderUse| Self {
            id: shader.id,
            name: shader.name,
            stages: shader.stages,
            bytes: shader.bytes as u64,
            passes: shader.applied,
            compile_ms: shader.compile_time.map(|time| time.as_micros() as f64 / 1000.0),
            now: Some(Now {
                replaced: shader.is_replaced,
                binds_per_frame: shader.binds as f64 / frames.max(1) as f64,
                ever_bound: shader.was_bound,
            }),
        };
        shaders.into_iter().map(listed).collect()
    }

    pub(crate) fn subject(&self) -> Subject {
        Subject::widest(self.id, self.name.as_deref())
    }
}

/// The one shader that `wanted` stands for. Of its variants, one that is in use.
pub(crate) fn pick(mut shaders: Vec<Listed>, wanted: &str) -> Result<Listed> {
    let text = wanted.trim().to_lowercase();
    let digits = text.trim_start_matches("0x");
    let name = |it: &Listed| it.name.as_deref().unwrap_or_default().to_lowercase();
    let is_exact = |it: &Listed| text.parse().ok() == Some(it.id) || name(it) == text;
    let is_begun =
        |it: &Listed| it.id.to_string().starts_with(digits) || name(it).starts_with(&text);
    match shaders.iter().any(is_exact) {
        true => shaders.retain(is_exact),
        false => shaders.retain(is_begun),
    }
    shaders.sort_by_key(|it| (it.now.as_ref().map(|now| now.binds_per_frame > 0.0), it.id));
    if BTreeSet::from_iter(shaders.iter().map(Listed::subject)).len() > 1 {
        let ids =
            shaders.iter().take(8).map(|it| format!("{} ({})", it.id, joined(&it.stages, ",")));
        bail!("{} shaders match {wanted:?}, such as {}", shaders.len(), joined(ids, ", "));
    }
    shaders
        .pop()
        .with_context(|| format!("there is no shader {wanted:?}; `vkmend shaders` lists them"))
}
