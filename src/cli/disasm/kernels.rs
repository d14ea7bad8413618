//! What the text says about GPU code objects and their kernels, beside the instructions.

use std::cmp::Reverse;
use std::fmt::Display;
use std::io::{self, Write};

use sim_loader::plain;

use crate::gpu::{Argument, CodeObject, Kernel, KernelStats, Limit, Occupancy, Resources};

pub fn write_code_object(out: &mut impl Write, object: &CodeObject) -> io::Result<()> {
    let index = object.index.map(|index| format!(" {index}")).unwrap_or_default();
    let lanes = object.target.wave_size() as u32;
    write!(out, "\nCode object{index} for {}, wave{lanes}", object.id)?;
    if let Some(version) = object.version {
        write!(out, ", version {version}")?;
    }
    writeln!(out)
}

/// Its descriptor as the assembler takes it, and its arguments as comments.
pub fn write_kernel(out: &mut impl Write, kernel: &Kernel, version: u8) -> io::Result<()> {
    writeln!(out, "\n.amdhsa_kernel {}", plain(&kernel.symbol.name))?;
    for (name, value) in kernel.descriptor.directives(version) {
        writeln!(out, "\t.amdhsa_{name} {value}")?;
    }
    writeln!(out, ".end_amdhsa_kernel")?;
    match kernel.arguments() {
        _ if kernel.metadata.is_none() => writeln!(out, "; Arguments: unknown"),
        [] => writeln!(out, "; Arguments: none"),
        arguments => {
            writeln!(out, "; Arguments:\n;   offset  size  kind")?;
            arguments.iter().try_for_each(|argument| write_argument(out, argument))
        }
    }
}

fn write_argument(out: &mut impl Write, argument: &Argument) -> io::Result<()> {
    let Argument { offset, size, kind, address_space, type_name, name, .. } = argument;
    let words = [address_space, type_name, name].into_iter().flatten().map(String::as_str);
    let row = format!("{offset:6}  {size:4}  {kind:22}  {}", words.collect::<Vec<_>>().join(" "));
    writeln!(out, ";   {}", plain(row.trim_end()))
}

pub fn write_stats(out: &mut impl Write, stats: &KernelStats) -> io::Result<()> {
    write!(out, "\n{} on {}, wave{}", plain(&stats.kernel), stats.gpu, stats.wave_size)?;
    if let Some(index) = stats.object {
        write!(out, ", in code object {index}")?;
    }
    writeln!(out)?;
    let unknown = match stats.unknown_bytes {
        0 => String::new(),
        bytes => format!(", of which {bytes} do not decode"),
    };
    row(out, "code", stats.code_bytes, &format!("bytes{unknown}"))?;
    row(out, "instructions", stats.instructions, "")?;
    let mut mix: Vec<_> = stats.mix.iter().collect();
    mix.sort_by_key(|&(_, count)| Reverse(count));
    for (unit, &count) in mix {
        let share = 100.0 * count as f64 / stats.instructions as f64;
        row(out, &format!("  {}", unit.name()), count, &format!("{share:5.1}%"))?;
    }
    write_resources(out, &stats.resources)?;
    write_occupancy(out, &stats.occupancy)
}

fn write_resources(out: &mut impl Write, needs: &Resources) -> io::Result<()> {
    let spilled = |count: Option<u32>| {
        count.filter(|&it| it != 0).map(|it| format!("and {it} spilled")).unwrap_or_default()
    };
    match needs.sgprs {
        Some(count) => row(out, "SGPRs", count, &spilled(needs.sgpr_spills))?,
        None => row(out, "SGPRs", "unknown", "")?,
    }
    row(out, "VGPRs", needs.vgprs, &spilled(needs.vgpr_spills))?;
    if let Some(count) = needs.agprs {
        row(out, "AGPRs", count, if count == 0 { "" } else { "counted in the VGPRs" })?;
    }
    row(out, "LDS", needs.lds_bytes, "bytes a work-group")?;
    let stack = if needs.dynamic_stack { ", and a dynamic stack" } else { "" };
    row(out, "scratch", needs.scratch_bytes, &format!("bytes a work-item{stack}"))?;
    let is_fixed = needs.min_workgroup_size == needs.max_workgroup_size;
    let note = if is_fixed { "work-items" } else { "work-items at most" };
    row(out, "work-group", needs.max_workgroup_size, note)
}

fn write_occupancy(out: &mut impl Write, occupancy: &Occupancy) -> io::Result<()> {
    let Occupancy { waves, max_waves, limited_by, .. } = occupancy;
    let limits: Vec<_> = limited_by.iter().copied().map(Limit::name).collect();
    let note = format!("of {max_waves} waves a SIMD, limited by {}", limits.join(" and "));
    row(out, "occupancy", waves, &note)?;
    row(out, "  by VGPRs", occupancy.by_vgprs, "")?;
    row(out, "  by SGPRs", occupancy.by_sgprs, "")?;
    row(out, "  by LDS", occupancy.by_lds, "")?;
    row(out, "  by work-group", occupancy.by_workgroup_size, "")
}

fn row(out: &mut impl Write, label: &str, figure: impl Display, note: &str) -> io::Result<()> {
    writeln!(out, "{}", format!("  {label:16}{figure:>8}  {note}").trim_end())
}
