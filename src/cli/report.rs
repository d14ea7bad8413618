//! The one-screen report of `--stats`.

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};

use sim_loader::plain;
use textwrap::WordSplitter::NoHyphenation;

use crate::Stats;
use crate::cli::terminal::{BAR, HEADING, QUIET};
use crate::stats::{Call, Causes, Function, Loop, Scope, Thread, rounded};

const HOTTEST: usize = 5;
const BUSIEST: usize = 8;
const LOOPS: usize = 3;
/// A loop is shown if it has one of so many cycles.
const LEAST_LOOP: u64 = 10;
const BOUNDS: usize = 5;
/// The loops share them.
const FINDINGS: usize = 4;
const LINE_WIDTH: usize = 80;
const BAR_WIDTH: f64 = 24.0;
const NAME_WIDTH: usize = 44;

pub struct Report<'a>(pub &'a Stats);

impl Display for Report<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let stats = self.0;
        write!(f, "\n{HEADING}{}{HEADING:#} at {}", plain(&stats.cpu), clock(stats.clock_hz))?;
        if let (Some(other), Some(_)) = (&stats.timed_as, stats.cycles) {
            write!(f, ", timed as {}", plain(other))?;
        }
        if stats.busy_threads == Some(true) {
            write!(f, ", with busy threads")?;
        }
        if let Some(call) = &stats.call {
            write!(f, ", {}", describe(call))?;
        }
        match &stats.scope {
            Some(scope) => writeln!(f, ", in {}", describe_scope(scope))?,
            None => writeln!(f)?,
        }
        self.totals(f)?;
        stats.scope.iter().try_for_each(|scope| write_regions(f, scope))?;
        if let (Some(causes), Some(cycles @ 1..)) = (&stats.causes, stats.cycles) {
            write_causes(f, causes, cycles)?;
            write_units(f, stats)?;
            write_functions(f, &stats.functions, cycles)?;
            write_loops(f, &stats.loops, cycles)?;
        }
        write_threads(f, &stats.threads)?;
        match stats.child_processes {
            0 => {}
            1 => writeln!(f, "This covers the first process, and not its 1 child process")?,
            count => writeln!(
                f,
                "This covers the first process, and not its {} child processes",
                grouped(count)
            )?,
        }
        stats.caveat.iter().try_for_each(|caveat| writeln!(f, "Note: {caveat}"))?;
        let (seconds, mips) = (duration(stats.host.seconds), stats.host.mips);
        write!(
            f,
            "{QUIET}Simulated in {seconds}, at {mips:.0} million instructions a second{QUIET:#}"
        )
    }
}

impl Report<'_> {
    fn totals(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let stats = self.0;
        let mut row = |name: &str, value: String, note: String| {
            writeln!(f, "{}", format!("  {name:<26}{value:>15}  {note}").trim_end())
        };
        let whole = stats.scope.as_ref().and_then(|scope| Some((scope.total_cycles?, scope)));
        match (stats.cycles, whole) {
            (Some(cycles @ 1..), Some((total, scope))) => {
                let each = cycles.checked_div(scope.calls).filter(|_| scope.regions.is_empty());
                let each = each.map(|it| format!("{} a call, ", grouped(it))).unwrap_or_default();
                let note = format!("{each}{} of the run", percent(cycles, total, 1));
                row("cycles", grouped(cycles), note)?;
            }
            (Some(cycles), _) => row("cycles", grouped(cycles), String::new())?,
            (None, _) => row("cycles", "not timed".into(), String::new())?,
        }
        let ipc = stats.ipc.map(|ipc| format!("IPC {ipc:.2}"));
        row("instructions", grouped(stats.instructions), ipc.unwrap_or_default())?;
        if let Some(packets) = stats.packets {
            let each = stats.instructions_per_packet.map(|it| format!("{it:.2} instructions each"));
            row("packets", grouped(packets), each.unwrap_or_default())?;
        }
        if let Some(seconds) = stats.simulated_seconds {
            let asleep = (stats.sleep_seconds > 0.0)
                .then(|| format!("and {} asleep", duration(stats.sleep_seconds)));
            row("simulated time", duration(seconds), asleep.unwrap_or_default())?;
        }
        if let Some(branches) = stats.branches.filter(|branches| branches.has_predictor) {
            let rate = percent(branches.mispredicted, branches.executed, 2);
            row(
                "branch mispredictions",
                grouped(branches.mispredicted),
                format!("{rate} of branches"),
            )?;
        }
        if let Some(caches) = stats.caches.filter(|it| it.l1i.or(it.l1d).is_some()) {
            let levels = [("L1I", caches.l1i), ("L1D", caches.l1d), ("L2", caches.l2)];
            let rates = levels.into_iter().filter_map(|(name, cache)| {
                Some(format!("{name} {}", percent(cache?.misses, cache?.accesses, 2)))
            });
            let misses = caches.l1i.iter().chain(&caches.l1d).map(|cache| cache.misses).sum();
            row("cache misses", grouped(misses), rates.collect::<Vec<_>>().join(", "))?;
        }
        if let Some(vector) = stats.vector {
            let (lanes, beats) = (100.0 * vector.active_lanes, 100.0 * vector.overlapped_beats);
            let note = format!("{lanes:.1}% of lanes active, {beats:.1}% of beats overlapped");
            row("vector instructions", grouped(vector.instructions), note)?;
        }
        Ok(())
    }
}

/// Such as `one warm call of f`.
pub fn describe(call: &Call) -> String {
    plain(&call.to_string())
}

/// Such as `2 calls of f and the region a`.
fn describe_scope(scope: &Scope) -> String {
    let calls = (!scope.functions.is_empty()).then(|| {
        let calls = if scope.calls == 1 { "call" } else { "calls" };
        format!("{} {calls} of {}", grouped(scope.calls), scope.functions.join(", "))
    });
    let regions = match &scope.regions[..] {
        [] => None,
        [region] => Some(format!("the region {}", region.name)),
        regions => Some(format!("{} marked regions", regions.len())),
    };
    plain(&calls.into_iter().chain(regions).collect::<Vec<_>>().join(" and "))
}

fn write_regions(f: &mut Formatter<'_>, scope: &Scope) -> fmt::Result {
    let Some(first) = scope.regions.first() else { return Ok(()) };
    let unit = if first.cycles.is_some() { "cycles" } else { "instructions" };
    writeln!(f, "{HEADING}Regions{HEADING:#}, in {unit}")?;
    let mut regions: Vec<_> =
        scope.regions.iter().map(|it| (it.cycles.unwrap_or(it.instructions), it)).collect();
    regions.sort_by_key(|&(cost, _)| Reverse(cost));
    for &(cost, region) in regions.iter().take(BUSIEST) {
        let note = match region.entries {
            0 => "never ran".to_owned(),
            1 => "once".to_owned(),
            entries => format!("{} times, {} each", grouped(entries), grouped(cost / entries)),
        };
        writeln!(f, "  {:<26}{:>15}  {note}", plain(&region.name), grouped(cost))?;
    }
    match regions.len().saturating_sub(BUSIEST) {
        0 => Ok(()),
        count => writeln!(f, "  {count} more"),
    }
}

fn write_causes(f: &mut Formatter<'_>, causes: &Causes, total: u64) -> fmt::Result {
    writeln!(f, "{HEADING}Where the cycles went{HEADING:#}")?;
    let mut causes: Vec<_> = causes.described().filter(|&(_, cycles)| cycles > 0).collect();
    causes.sort_by_key(|&(_, cycles)| Reverse(cycles));
    for (name, cycles) in causes {
        write!(f, "  {name:<26}{:>15}  {:>6}", grouped(cycles), percent(cycles, total, 1))?;
        match (BAR_WIDTH * cycles as f64 / total as f64).round() as usize {
            0 => writeln!(f)?,
            width => writeln!(f, "  {BAR}{}{BAR:#}", "█".repeat(width))?,
        }
    }
    Ok(())
}

/// The use of each slot and HVX resource, as a share of what the packets had.
fn write_units(f: &mut Formatter<'_>, stats: &Stats) -> fmt::Result {
    let (Some(slots), Some(packets)) = (stats.slots, stats.packets) else { return Ok(()) };
    writeln!(f, "{HEADING}How full the packets were{HEADING:#}")?;
    let slots = slots
        .iter()
        .enumerate()
        .map(|(slot, &used)| format!("{slot}: {}", percent(used, packets, 0)));
    writeln!(f, "  {:<15}{}", "slots", slots.collect::<Vec<_>>().join(", "))?;
    let Some(hvx) = stats.hvx else { return Ok(()) };
    let share = |used, each: u64| percent(used, each * hvx.packets, 0);
    let (count, part) = (grouped(hvx.packets), percent(hvx.packets, packets, 0));
    writeln!(f, "  {:<15}{count}, {part} of all", "HVX packets")?;
    writeln!(
        f,
        "  {:<15}load {}, store {}",
        "HVX memory",
        share(hvx.load, 1),
        share(hvx.store, 1)
    )?;
    writeln!(
        f,
        "  {:<15}multiply {}, shift {}, permute {}; {} of all four, with other work",
        "HVX compute",
        share(hvx.multiply, 2),
        share(hvx.shift, 1),
        share(hvx.permute, 1),
        share(hvx.multiply + hvx.shift + hvx.permute + hvx.any, 4)
    )
}

fn write_functions(f: &mut Formatter<'_>, functions: &[Function], total: u64) -> fmt::Result {
    writeln!(f, "{HEADING}Hottest functions{HEADING:#}")?;
    for function in functions.iter().take(HOTTEST).filter(|function| function.cycles > 0) {
        let ipc = function.instructions as f64 / function.cycles as f64;
        let (cycles, share) = (grouped(function.cycles), percent(function.cycles, total, 1));
        writeln!(f, "  {cycles:>15}  {share:>6}  IPC {ipc:.2}  {}", label(function))?;
    }
    Ok(())
}

fn write_loops(f: &mut Formatter<'_>, loops: &[Loop], total: u64) -> fmt::Result {
    let hot = loops.iter().take(LOOPS).filter(|it| it.cycles >= total / LEAST_LOOP);
    let findings = FINDINGS / hot.clone().count().max(1);
    for hot in hot {
        let function = hot.function.as_deref().filter(|it| !hot.head.place.starts_with(it));
        let function = function.map(|name| format!(" in {}", shortened(plain(name))));
        writeln!(
            f,
            "{HEADING}Loop at {}{}{HEADING:#}: {} of the cycles, in {} passes",
            plain(&hot.head.place),
            function.unwrap_or_default(),
            percent(hot.cycles, total, 1),
            grouped(hot.passes)
        )?;
        let mut paragraph = |lead: &str, text: &str| {
            let options = textwrap::Options::new(LINE_WIDTH).initial_indent(lead);
            let options = options.subsequent_indent("    ").word_splitter(NoHyphenation);
            writeln!(f, "{}", textwrap::fill(&plain(text), options.break_words(false)))
        };
        paragraph("  ", &hot.limit)?;
        let bounds = hot.bounds.iter().filter(|it| it.cycles >= 0.005).take(BOUNDS);
        let bounds = bounds.map(|it| format!("{} {}", it.name, rounded(it.cycles)));
        paragraph("  bounds: ", &bounds.collect::<Vec<_>>().join(", "))?;
        for finding in hot.findings.iter().take(findings) {
            paragraph("  - ", &finding.text)?;
        }
    }
    Ok(())
}

fn write_threads(f: &mut Formatter<'_>, threads: &[Thread]) -> fmt::Result {
    let Some(first) = threads.first() else { return Ok(()) };
    let unit = if first.cycles.is_some() { "cycles" } else { "instructions" };
    let count = grouped(threads.len() as u64);
    writeln!(
        f,
        "{HEADING}{count} threads shared one core{HEADING:#}, for these {unit} of the run"
    )?;
    let cost = |thread: &Thread| thread.cycles.unwrap_or(thread.instructions);
    let total = threads.iter().map(cost).sum();
    let mut row =
        |cost, name| writeln!(f, "  {:>15}  {:>6}  {name}", grouped(cost), percent(cost, total, 1));
    let mut threads: Vec<_> = threads.iter().collect();
    threads.sort_by_key(|thread| Reverse(cost(thread)));
    let (busiest, others) = threads.split_at(threads.len().min(BUSIEST));
    for thread in busiest {
        row(cost(thread), format!("thread {} ({})", thread.id, plain(&thread.name)))?;
    }
    match others.len() {
        0 => Ok(()),
        count => row(others.iter().copied().map(cost).sum(), format!("{count} more")),
    }
}

fn label(function: &Function) -> String {
    shortened(match (&function.name, &function.file) {
        (Some(name), _) => plain(name),
        (None, Some(file)) => format!("[{}, no symbol]", plain(file)),
        (None, None) => "[generated code]".to_owned(),
    })
}

fn shortened(name: String) -> String {
    if name.chars().count() <= NAME_WIDTH {
        name
    } else {
        name.chars().take(NAME_WIDTH - 1).chain(['…']).collect()
    }
}

/// Such as `1,234,567`.
fn grouped(number: u64) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}

/// Such as `1.23 G`.
pub fn abbreviated(number: u64) -> String {
    let number = number as f64;
    if number < 1e9 { format!("{:.0} M", number / 1e6) } else { format!("{:.2} G", number / 1e9) }
}

fn clock(hertz: u64) -> String {
    let hertz = hertz as f64;
    if hertz < 1e9 { format!("{} MHz", hertz / 1e6) } else { format!("{} GHz", hertz / 1e9) }
}

fn percent(part: u64, whole: u64, decimals: usize) -> String {
    format!("{:.decimals$}%", 100.0 * part as f64 / whole.max(1) as f64)
}

fn duration(seconds: f64) -> String {
    format!(
        "{:.2?}",
        std::time::Duration::try_from_secs_f64(seconds).unwrap_or(std::time::Duration::MAX)
    )
}
