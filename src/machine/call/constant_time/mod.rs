//! Checks that what a call does, and so its time, does not depend on its secret arguments.
//! `docs/constant-time.md` says what that can and cannot prove.

mod cases;
mod lockstep;
mod operands;
mod run;
mod verdict;
mod wording;

use std::fs::File;
use std::ops::ControlFlow;

use anyhow::Result;
use cases::Cases;
pub use cases::Secret;
use lockstep::{Ending, Lockstep};
use run::Run;
pub use verdict::Verdict;
use verdict::{Case, Difference, Leak, Witness};

use super::Call;
use crate::{Builder, Event};

/// How many runs keep step with one of the given arguments. Each takes a machine's memory.
const GROUP: u32 = 4;

/// Makes a [`Call`] with different secrets, and compares the runs instruction by instruction.
pub struct Check {
    pub call: Call,
    /// At least one.
    pub secrets: Vec<Secret>,
    /// How many runs are compared, with that of the given arguments: at least two.
    pub runs: u32,
    /// What the random secrets depend on.
    pub seed: u64,
}

impl Check {
    /// Makes the runs, each on a new machine that `builder` describes. Their standard streams
    /// lead nowhere. It is an error if the call does not return for the given arguments, unless a
    /// difference comes first.
    ///
    /// `observer` hears of the progress of all runs together. If it breaks, that gives
    /// [`Verdict::Interrupted`].
    pub fn run(
        &self,
        builder: impl Fn() -> Result<Builder>,
        mut observer: impl FnMut(Event<'_>) -> ControlFlow<()>,
    ) -> Result<Verdict> {
        // An earlier call would leave its own differences in the caches, ahead of their cause.
        let call = self.call.clone().read_files()?.warm_ups(0).repeats(1);
        let machine = |arguments| {
            let null = || File::options().read(true).write(true).open("/dev/null");
            let builder = builder()?.stdin(null()?).stdout(null()?).stderr(null()?);
            builder.call(Call { arguments, ..call.clone() }).build()
        };
        let mut given = machine(call.arguments.clone())?;
        let cases = Cases::new(&call.arguments, &mut given, &self.secrets, self.seed)?;
        drop(given);

        let mut lockstep = Lockstep::new(&mut observer);
        let (mut earliest, mut instructions) = (None::<Box<Leak>>, 0);
        for first in (1..self.runs).step_by(GROUP as usize) {
            let start = |index| {
                let (case, arguments) = cases.get(index);
                Ok(Run::new(index + 1, case, machine(arguments)?))
            };
            let indices = [0].into_iter().chain(first..self.runs.min(first.saturating_add(GROUP)));
            let mut runs = indices.map(start).collect::<Result<Vec<_>>>()?;
            // Once there is a difference, only an earlier one is of interest.
            let limit = earliest.as_ref().map_or(u64::MAX, |leak| leak.instructions);
            match lockstep.compare(&mut runs, limit, &cases)? {
                Ending::Returned(count) => instructions = count,
                Ending::Differed(leak) => earliest = Some(leak),
                Ending::Limit => {}
                Ending::Interrupted => return Ok(Verdict::Interrupted),
            }
        }
        Ok(earliest.map_or(Verdict::Same { runs: self.runs, instructions }, Verdict::Leak))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Argument, Machine};

    #[test]
    fn a_call_that_reaches_a_limit_is_an_error() {
        let call = Call::new("mix").args([1, 1000].map(Argument::Word));
        let secrets = vec![Secret { number: 1, start: 0, end: None }];
        let builder = || Ok(Machine::builder("tests/guests/secret/thumb.o").max_instructions(100));
        let verdict =
            Check { call, secrets, runs: 2, seed: 0 }.run(builder, |_| ControlFlow::Continue(()));
        assert!(verdict.unwrap_err().to_string().contains("it ran for too long"));
    }
}
