//! The results of `sim exegesis` as text.

use anyhow::Result;
use comfy_table::presets::NOTHING;
use comfy_table::{CellAlignment, Table};
use serde_json::json;
use sim_loader::plain;

use crate::Cpu;
use crate::exegesis::{Measurement, Mode, Outcome, Record};

/// The version of the JSON format.
pub const SCHEMA: u32 = 1;
/// How much of a snippet the table shows.
const SNIPPET_WIDTH: usize = 56;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Yaml,
    Table,
    Csv,
    Json,
}

impl Format {
    pub fn render(self, cpu: &Cpu, outcomes: &[Outcome]) -> Result<String> {
        let records: Vec<&Record> = outcomes.iter().filter_map(Outcome::record).collect();
        Ok(match self {
            Self::Yaml => records.iter().map(|record| record.to_string()).collect(),
            Self::Table => table(cpu, &records),
            Self::Csv => csv(cpu, &records)?,
            Self::Json => {
                let refused = outcomes.iter().filter_map(|outcome| match outcome {
                    Outcome::Refused { opcode, reason } => {
                        Some(json!({ "opcode": opcode, "reason": reason }))
                    }
                    Outcome::Record(_) => None,
                });
                let refused: Vec<_> = refused.collect();
                let all = json!({ "schema": SCHEMA, "cpu": cpu.name(), "records": records, "refused": refused });
                serde_json::to_string_pretty(&all)? + "\n"
            }
        })
    }
}

fn counters(measurement: &Measurement) -> impl Iterator<Item = String> {
    measurement.validation_counters.iter().map(|(name, count)| format!("{name} {count}"))
}

/// The figure that matters most, and what else there is to say.
fn summary(record: &Record) -> (Option<f64>, Vec<String>) {
    let Some((last, pipes)) = record.measurements.split_last() else {
        return (None, vec![record.error.clone()]);
    };
    let used = pipes.iter().filter(|pipe| pipe.value > 0.0);
    let mut notes: Vec<_> =
        used.map(|pipe| format!("{} {:.2}", plain(&pipe.key), pipe.value)).collect();
    notes.extend(counters(last));
    match record.opcode_cycles {
        Some(own) if record.mode == Mode::Latency && own != last.per_snippet_value => {
            notes.insert(0, format!("{:.2} with the helpers", last.per_snippet_value));
        }
        None if record.instructions.len() > 1 => {
            notes.insert(
                0,
                format!("{:.2} for all {}", last.per_snippet_value, record.instructions.len()),
            );
        }
        _ => {}
    }
    (Some(record.opcode_cycles.unwrap_or(last.value)), notes)
}

/// As much of a snippet as a table has room for.
pub fn shortened(assembly: &[String]) -> String {
    let snippet = assembly.join("; ");
    if snippet.len() > SNIPPET_WIDTH {
        format!("{snippet:.0$}…", SNIPPET_WIDTH - 1)
    } else {
        snippet
    }
}

fn table(cpu: &Cpu, records: &[&Record]) -> String {
    let Some(first) = records.first() else { return String::new() };
    let mut table = Table::new();
    table.load_style(NOTHING).set_header([
        plain(cpu.name()).as_str(),
        first.mode.name(),
        "snippet",
        "",
    ]);
    for record in records {
        let (figure, notes) = summary(record);
        let snippet = shortened(&record.assembly);
        let figure = figure.map_or("-".to_owned(), |figure| format!("{figure:.2}"));
        table.add_row([record.opcode.unwrap_or("?"), &figure, &snippet, &notes.join(", ")]);
    }
    table.column_mut(1).expect("it has four").set_cell_alignment(CellAlignment::Right);
    table.trim_fmt() + "\n"
}

/// Keeps a spreadsheet from taking a name in a model file for a formula.
pub fn inert(text: &str) -> String {
    format!("{}{}", if text.starts_with(['=', '+', '-', '@']) { "'" } else { "" }, plain(text))
}

/// A row for each measurement, or for each error.
fn csv(cpu: &Cpu, records: &[&Record]) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let measured = records.iter().find_map(|record| record.measurements.first());
    let counters: Vec<_> =
        measured.iter().flat_map(|it| it.validation_counters.keys().copied()).collect();
    let columns = [
        "cpu",
        "mode",
        "opcode",
        "key",
        "value",
        "per_snippet_value",
        "opcode_cycles",
        "assembly",
        "error",
        "info",
    ];
    writer.write_record(columns.iter().chain(&counters))?;
    for record in records {
        let measurements = record.measurements.iter().map(Some);
        for measurement in measurements.chain(record.measurements.is_empty().then_some(None)) {
            let number = |number: Option<f64>| number.map(|it| it.to_string()).unwrap_or_default();
            let count = |name| number(measurement.map(|it| it.validation_counters[name] as f64));
            let row = [
                inert(cpu.name()),
                record.mode.name().to_owned(),
                record.opcode.unwrap_or_default().to_owned(),
                inert(measurement.map_or("", |it| &it.key)),
                number(measurement.map(|it| it.value)),
                number(measurement.map(|it| it.per_snippet_value)),
                number(record.opcode_cycles),
                record.assembly.join("; "),
                record.error.clone(),
                record.info.clone(),
            ];
            writer.write_record(row.into_iter().chain(counters.iter().map(count)))?;
        }
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}
