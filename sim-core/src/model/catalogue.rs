//! An ISA's built-in models and tables, and the reading of a model file against them.

use serde::Deserialize;
use toml::Spanned;

use super::{
    Bounded, Frequency, Model, ModelError, PipelineKind, PowerOfTwo, SCHEMA, Schedule, Source,
    Vocabulary, checks,
};

/// The keys that say how to read the rest of a model file, and what the CPU can run.
#[derive(Deserialize)]
pub struct Heading {
    /// The instruction set.
    pub architecture: Spanned<String>,
    /// As [`Model::features`].
    #[serde(default)]
    pub features: Vec<Spanned<String>>,
    like: Option<Spanned<String>>,
}

/// A model file that takes its timing from a built-in one.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Relative {
    schema: Bounded<1, SCHEMA>,
    name: String,
    #[serde(default)]
    description: String,
    evidence: Option<String>,
    architecture: Spanned<String>,
    like: String,
    features: Vec<Spanned<String>>,
    #[serde(default)]
    id: u32,
    vector_length: Option<PowerOfTwo<128, 2048>>,
    clock: Option<Frequency>,
}

/// What an ISA offers to model files.
#[derive(Clone, Copy)]
pub struct Catalogue {
    /// What they call it.
    pub architecture: &'static str,
    /// Its built-in models.
    pub models: &'static [Source<'static>],
    /// Its scheduling tables.
    pub schedules: &'static [Source<'static>],
    /// The pipelines that its cores can have.
    pub pipelines: &'static [PipelineKind],
    /// Its predicates and opcodes.
    pub vocabulary: Vocabulary,
}

impl Catalogue {
    /// Reads a model file. The spans of its features are in `source`.
    pub fn read(&self, source: Source<'_>) -> Result<Schedule, ModelError> {
        let schedule = self.read_trusted(source)?;
        if schedule.model().like.is_none() {
            checks::check_patterns(schedule.model(), source, self.vocabulary)?;
        }
        Ok(schedule)
    }

    /// As [`Self::read`], without the one check that takes time.
    pub(super) fn read_trusted(&self, source: Source<'_>) -> Result<Schedule, ModelError> {
        // Most files are whole models, and are parsed only once.
        let problem = match source.parse() {
            Ok(model) => return self.schedule(model, source),
            Err(problem) => problem,
        };
        let Ok(Heading { like: Some(like), .. }) = source.parse() else { return Err(problem) };
        let Relative {
            schema,
            name,
            description,
            evidence,
            architecture,
            like: base,
            features,
            id,
            vector_length,
            clock,
        } = source.parse()?;
        self.check_architecture(&architecture, source)?;
        let whole = |it: &Source<'static>| Some((it.parse::<Model>().ok()?, *it));
        let Some((model, its_source)) =
            self.models.iter().find(|it| it.name == base).and_then(whole)
        else {
            let names: Vec<_> = self.models.iter().filter_map(whole).map(|it| it.1.name).collect();
            let message = format!("`like` must be one of {}", names.join(", "));
            return Err(source.error_at(like.span(), message));
        };
        let model = Model {
            schema,
            name,
            description,
            evidence,
            like: Some(base),
            features,
            id,
            vector_length: vector_length.or(model.vector_length),
            clock: clock.unwrap_or(model.clock),
            ..model
        };
        self.schedule(model, its_source)
    }

    fn check_architecture(
        &self,
        name: &Spanned<String>,
        source: Source<'_>,
    ) -> Result<(), ModelError> {
        if name.get_ref() == self.architecture {
            return Ok(());
        }
        Err(source
            .error_at(name.span(), format!("the architecture must be {:?}", self.architecture)))
    }

    fn schedule(&self, model: Model, source: Source<'_>) -> Result<Schedule, ModelError> {
        self.check_architecture(&model.architecture, source)?;
        if !self.pipelines.contains(model.pipeline.kind.get_ref()) {
            let message = format!("a core for {} cannot be of this kind", self.architecture);
            return Err(source.error_at(model.pipeline.kind.span(), message));
        }
        let table = match &model.schedule {
            None => Source { name: source.name, text: "" },
            Some(name) => {
                let mut tables = self.schedules.iter();
                *tables.find(|it| it.name.eq_ignore_ascii_case(name.get_ref())).ok_or_else(
                    || {
                        let names: Vec<_> = self.schedules.iter().map(|it| it.name).collect();
                        let message = match names.is_empty() {
                            true => format!("{} has no scheduling tables", self.architecture),
                            false => format!("the schedule must be one of {}", names.join(", ")),
                        };
                        source.error_at(name.span(), message)
                    },
                )?
            }
        };
        Schedule::new(model, source, table, self.vocabulary)
    }
}
