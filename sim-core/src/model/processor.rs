//! A CPU of any instruction set: a model's costs, and its features.

use std::fmt::Display;
use std::sync::Arc;

use super::{Catalogue, ModelError, Schedule, Source};

/// The features of one instruction set. The default is none.
pub trait FeatureSet: Default {
    /// What the instruction set's model files are read against.
    const CATALOGUE: Catalogue;

    /// What is said of a name that is no feature's.
    type Unknown: Display;

    /// Turns on a feature and those that it implies.
    fn enable(&mut self, name: &str) -> Result<(), Self::Unknown>;

    /// Turns off a feature and those that depend on it.
    fn disable(&mut self, name: &str) -> Result<(), Self::Unknown>;
}

/// A CPU: what it can run, and how fast. It is cheap to clone.
#[derive(Clone)]
pub struct Processor<F> {
    schedule: Arc<Schedule>,
    features: F,
}

impl<F: FeatureSet> Processor<F> {
    /// Reads one of the catalogue's models.
    pub fn built_in(source: Source<'static>) -> Self {
        let schedule = F::CATALOGUE.read_trusted(source);
        schedule.and_then(|it| Self::new(it, source)).expect("the built-in models are tested")
    }

    /// The catalogue's model with this name.
    pub fn named(name: &str) -> Option<Self> {
        F::CATALOGUE.models.iter().find(|model| model.name == name).copied().map(Self::built_in)
    }

    /// Reads a model file.
    pub fn parse(source: Source<'_>) -> Result<Self, ModelError> {
        Self::new(F::CATALOGUE.read(source)?, source)
    }

    fn new(schedule: Schedule, source: Source<'_>) -> Result<Self, ModelError> {
        let mut features = F::default();
        for name in &schedule.model().features {
            features.enable(name.get_ref()).map_err(|error| source.error_at(name.span(), error))?;
        }
        Ok(Self { schedule: schedule.into(), features })
    }

    /// Applies a modifier of `-mcpu`, such as `dotprod` or `nomve`.
    pub fn modify(&mut self, modifier: &str) -> Result<(), F::Unknown> {
        let Err(unknown) = self.features.enable(modifier) else { return Ok(()) };
        self.features.disable(modifier.strip_prefix("no").ok_or(unknown)?)
    }

    /// Its costs, and the model that they come from.
    pub fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    /// What it can run.
    pub fn features(&self) -> &F {
        &self.features
    }
}
