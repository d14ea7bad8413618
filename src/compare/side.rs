//! The figures of one side, from a run or from the JSON of one.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sim_loader::{InputKind, plain, printable};

use crate::Stats;
use crate::stats::SCHEMA;

/// Cycles by the name of their cause. A later `sim` may know more causes than this one.
pub(super) type Causes = BTreeMap<String, u64>;

/// What a comparison needs of [`Stats`]. All but the first few fields may be missing.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Figures {
    pub cpu: String,
    pub instructions: u64,
    pub cycles: Option<u64>,
    pub stop: Ending,
    pub clock_hz: Option<u64>,
    #[serde(skip_serializing)]
    pub busy_threads: Option<bool>,
    #[serde(skip_serializing)]
    pub caveat: Option<String>,
    #[serde(skip_serializing)]
    pub causes: Option<Causes>,
    #[serde(skip_serializing)]
    pub functions: Option<Vec<Function>>,
    #[serde(skip_serializing)]
    pub scope: Option<Scope>,
    #[serde(skip_serializing)]
    pub call: Option<Call>,
    #[serde(skip_serializing)]
    pub child_processes: Option<u64>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Ending {
    pub reason: String,
    pub code: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Function {
    pub name: Option<String>,
    pub file: Option<String>,
    pub cycles: u64,
    pub causes: Option<Causes>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Scope {
    #[serde(default)]
    pub functions: Vec<String>,
    pub calls: Option<u64>,
    #[serde(default)]
    pub regions: Vec<Region>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Region {
    pub name: String,
    pub entries: u64,
    pub cycles: Option<u64>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Call {
    pub function: String,
    pub warm_ups: u32,
    /// Zero in a file that does not say, which is of one call.
    #[serde(default)]
    pub repeats: u32,
    pub returned: Option<Value>,
}

/// One column of a comparison: a timed run that did not fault and was not interrupted.
#[derive(Clone, Debug, Serialize)]
pub struct Side {
    label: String,
    #[serde(flatten)]
    pub(super) figures: Figures,
}

impl Side {
    /// The figures of a run. An error starts with the label.
    pub fn new(label: &str, stats: &Stats) -> Result<Self> {
        Self::from_json(label, &serde_json::to_string(stats)?)
    }

    /// Reads what `--stats-json` wrote, in UTF-8, or in UTF-16 with a byte order mark. The path is
    /// the label.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_json(&printable(path.as_ref()), &InputKind::FIGURES.read_text(path.as_ref())?)
    }

    /// The same from text.
    pub fn from_json(label: &str, json: &str) -> Result<Self> {
        let label = plain(label);
        let figures = parse(json).and_then(check).with_context(|| label.clone())?;
        Ok(Self { label, figures })
    }

    /// The same with another label.
    pub fn labelled(self, label: &str) -> Self {
        Self { label: plain(label), ..self }
    }

    /// What its column is called.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The name of the CPU.
    pub fn cpu(&self) -> &str {
        &self.figures.cpu
    }

    /// The cycles of what was measured.
    pub fn cycles(&self) -> u64 {
        self.figures.cycles.unwrap_or_default()
    }

    /// Whether a limit cut the run short.
    pub fn reached_limit(&self) -> bool {
        self.figures.stop.reason == "limit"
    }

    pub(super) fn regions(&self) -> &[Region] {
        self.figures.scope.as_ref().map_or(&[], |scope| &scope.regions)
    }

    pub(super) fn functions(&self) -> &[Function] {
        self.figures.functions.as_deref().unwrap_or_default()
    }

    /// What the figures cover, such as `calls of f`. Equal scopes have equal words.
    pub(super) fn scope(&self) -> String {
        let list = |one: &str, many: &str, mut names: Vec<&str>| {
            names.sort_unstable();
            names.dedup();
            let lead = if names.len() == 1 { one } else { many };
            (!names.is_empty()).then(|| format!("{lead} {}", names.join(", ")))
        };
        let functions = self.figures.scope.iter().flat_map(|scope| &scope.functions);
        let parts = [
            list("calls of", "calls of", functions.map(String::as_str).collect()),
            list("the region", "the regions", self.regions().iter().map(|it| &*it.name).collect()),
        ];
        let parts = parts.into_iter().flatten().collect::<Vec<_>>().join(" and ");
        let call = self.figures.call.as_ref();
        let call =
            call.map(|it| crate::stats::describe_calls(&it.function, it.warm_ups, it.repeats));
        plain(&match (parts.is_empty(), call) {
            (true, call) => call.unwrap_or("the whole run".to_owned()),
            (false, None) => parts,
            (false, Some(call)) => format!("{parts} in {call}"),
        })
    }
}

fn parse(json: &str) -> Result<Figures> {
    ensure!(!json.trim().is_empty(), "is empty");
    // The schema comes first, as another may have any other fields.
    let whole: Value = serde_json::from_str(json).context("is neither an ELF file nor JSON")?;
    match whole.get("schema") {
        None => bail!("has no \"schema\", so --stats-json did not write it"),
        Some(schema) if *schema != SCHEMA => bail!(
            "has schema {}, and this sim reads schema {SCHEMA}; save it again",
            plain(&schema.to_string())
        ),
        Some(_) => serde_json::from_str(json).context("is not what --stats-json writes"),
    }
}

fn check(figures: Figures) -> Result<Figures> {
    let Ending { reason, message, .. } = &figures.stop;
    match reason.as_str() {
        "exit" | "limit" => {}
        "fault" => {
            let message = message.as_ref().map(|it| format!(": {}", plain(it)));
            bail!("the run ended in a fault{}", message.unwrap_or_default())
        }
        "interrupted" => bail!("the run was interrupted"),
        other => bail!("the run ended for the unknown reason {other:?}"),
    }
    ensure!(figures.cycles.is_some(), "has no cycles: it was not timed (--no-timing)");
    Ok(figures)
}
