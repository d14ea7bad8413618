//! Choosing a board.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use sim_core::model::Source;
use sim_loader::{InputKind, plain, printable};
use sim_thumb::system;

/// The memory map and the devices around a Cortex-M. The default is Arm's Corstone-300. It is
/// cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Board(pub(crate) Arc<system::Board>);

impl Board {
    /// A board from a TOML file of at most 1 MiB.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let (name, text) = (printable(path.as_ref()), InputKind::BOARD.read_text(path.as_ref())?);
        let board = system::Board::parse(Source { name: &name, text: &text });
        Ok(Self(board.map_err(|error| anyhow!(plain(&error.to_string())))?.into()))
    }

    /// What reports call it.
    pub fn name(&self) -> &str {
        self.0.name()
    }
}
