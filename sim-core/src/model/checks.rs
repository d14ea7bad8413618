//! The checks of a model that go beyond single keys.

use toml::Spanned;

use super::{Model, ModelError, PipelineKind, Size, Source, VECTOR_BYTES, Vocabulary, Ways};
use crate::pattern;

const LARGEST_CACHE: u64 = 256 << 20;
/// The smallest line that a cache can have.
const SMALLEST_LINE: u64 = 32;
const MOST_RULES: usize = 4096;
/// A micro-op has a byte for the number of its fusion, and zero is none.
const MOST_FUSIONS: usize = 255;

pub(super) fn check(model: &Model, source: Source<'_>) -> Result<(), ModelError> {
    check_tables(model, source)?;
    check_caches(model, source)?;
    if model.kind() == PipelineKind::OutOfOrder && model.pipeline.window.is_none() {
        let message = "an out-of-order [pipeline] needs a `window`";
        return Err(source.error_at(model.pipeline.kind.span(), message));
    }
    if let Some(extra) = model.rules.get(MOST_RULES) {
        return Err(source.error_at(extra.span(), format!("there may be {MOST_RULES} rules")));
    }
    if let Some(extra) = model.fusion.get(MOST_FUSIONS) {
        let message = format!("there may be {MOST_FUSIONS} fusions");
        return Err(source.error_at(extra.first.span(), message));
    }
    check_queues(model, source)?;
    for rule in model.rules.iter().chain([&model.default]) {
        let (keys, kind) = (rule.get_ref(), model.kind());
        let message = if kind != PipelineKind::Microcontroller && keys.is_for_microcontroller() {
            "this rule is for a microcontroller"
        } else if kind != PipelineKind::Vliw && keys.is_for_vliw() {
            "this rule is for a VLIW core"
        } else if kind == PipelineKind::Vliw && keys.is_about_issue() {
            "a VLIW core's rules give only stages and `barrier`"
        } else {
            continue;
        };
        return Err(source.error_at(rule.span(), message));
    }
    Ok(())
}

/// Refuses a pattern that matches no opcode. It tries them all, which takes a moment.
pub(super) fn check_patterns(
    model: &Model,
    source: Source<'_>,
    vocabulary: Vocabulary,
) -> Result<(), ModelError> {
    let rules = model.rules.iter().map(|rule| (rule.span(), &rule.get_ref().opcodes));
    let pairs = model.fusion.iter().flat_map(|fusion| [&fusion.first, &fusion.second]);
    for (span, opcodes) in rules.chain(pairs.map(|it| (it.span(), it.get_ref()))) {
        if opcodes.iter().next().is_none() {
            return Err(source.error_at(span, "no opcodes are given"));
        }
        for wanted in opcodes.iter() {
            pattern::check(wanted).map_err(|why| source.error_at(span.clone(), why))?;
            if !(vocabulary.has_opcode)(wanted) {
                return Err(source.error_at(span, format!("no opcode matches `{wanted}`")));
            }
        }
    }
    Ok(())
}

fn check_queues(model: &Model, source: Source<'_>) -> Result<(), ModelError> {
    let (pipeline, is_in_order) = (&model.pipeline, model.kind() != PipelineKind::OutOfOrder);
    if is_in_order && pipeline.spread_uops {
        return Err(source.error_at(pipeline.kind.span(), "this kind of core has no `spread_uops`"));
    }
    let mut plain = pipeline.dispatch.iter().chain(pipeline.queues.iter().filter(|_| is_in_order));
    let message = "only an out-of-order queue has a `twin` or a `hold`";
    match plain.find(|limit| limit.twin.is_some() || limit.hold.is_some()) {
        Some(limit) => Err(source.error_at(limit.pipes.span(), message)),
        None => Ok(()),
    }
}

/// Each kind of pipeline needs some tables, and has no use for others.
fn check_tables(model: &Model, source: Source<'_>) -> Result<(), ModelError> {
    let pipeline = &model.pipeline;
    let (has_l3, has_fusion) =
        (("[l3]", model.l3.is_some()), ("[[fusion]]", !model.fusion.is_empty()));
    let has_banks = ("[banks]", model.banks.is_some());
    let of_issue = [
        ("`width`", pipeline.width.is_some()),
        ("`uop_width`", pipeline.uop_width.is_some()),
        ("`taken_branch_cycles`", pipeline.taken_branch_cycles.is_some()),
    ];
    let history =
        model.predictor.as_ref().map(|it| ("`history` in [predictor]", it.history.is_some()));
    let of_issue = [&of_issue[..], history.as_slice()].concat();
    let of_front = [("[l1i]", model.l1i.is_some()), ("[predictor]", model.predictor.is_some())];
    let of_levels = [
        ("[l2]", model.l2.is_some()),
        ("`latency` in [l1d]", model.l1d.as_ref().is_some_and(|it| it.latency.is_some())),
    ];
    let of_hierarchy = [
        ("[memory]", model.memory.is_some()),
        ("`memory_pipes`", pipeline.memory_pipes.is_some()),
        ("`address_pipes`", pipeline.address_pipes.is_some()),
    ];
    let of_microcontroller =
        [("[bus]", model.bus.is_some()), ("[exceptions]", model.exceptions.is_some())];
    let of_vliw = [
        ("[packets]", model.packets.is_some()),
        ("[vectors]", model.vectors.is_some()),
        ("[main_memory]", model.main_memory.is_some()),
    ];
    let (needed, unused) = match model.kind() {
        PipelineKind::Microcontroller => (
            [&of_issue[..], &of_microcontroller].concat(),
            [&of_levels[..], &of_hierarchy, &of_vliw, &[has_l3, has_fusion]].concat(),
        ),
        PipelineKind::InOrder | PipelineKind::OutOfOrder => (
            [&of_issue[..], &of_levels, &of_hierarchy, &of_front].concat(),
            [&of_microcontroller[..], &of_vliw, &[has_banks]].concat(),
        ),
        PipelineKind::Vliw => {
            let more = [
                has_l3,
                has_fusion,
                has_banks,
                ("[pipes]", !model.pipes.is_empty()),
                ("`window`", pipeline.window.is_some()),
            ];
            (
                [&of_vliw[..], &of_levels, &of_front].concat(),
                [&of_issue[..], &of_hierarchy, &of_microcontroller, &more].concat(),
            )
        }
    };
    let refuse = |problem: &str, name: &str| {
        Err(source.error_at(pipeline.kind.span(), format!("this kind of core {problem} {name}")))
    };
    if let Some((name, _)) = needed.iter().find(|(_, is_there)| !is_there) {
        return refuse("needs", name);
    }
    match unused.iter().find(|(_, is_there)| *is_there) {
        Some((name, _)) => refuse("has no", name),
        None => Ok(()),
    }
}

fn check_caches(model: &Model, source: Source<'_>) -> Result<(), ModelError> {
    let check = |(size, ways, line): (&Spanned<Size>, Ways, u64)| {
        let (bytes, set) = (size.get_ref().bytes(), u64::from(ways.get()) * line);
        let message = if line < SMALLEST_LINE {
            format!("a cache needs a `line` of at least {SMALLEST_LINE}")
        } else if bytes.is_multiple_of(set)
            && (bytes / set).is_power_of_two()
            && bytes <= LARGEST_CACHE
        {
            return Ok(());
        } else {
            let largest = Size::new(LARGEST_CACHE);
            format!("the size must be a power of two times ways × line ({set}), up to {largest}")
        };
        Err(source.error_at(size.span(), message))
    };
    let line = model.line();
    let outer_line = if model.kind() == PipelineKind::Vliw { VECTOR_BYTES } else { line };
    let l1i = model.l1i.iter().map(|it| (&it.size, it.ways, line));
    let l1d = model.l1d.iter().map(|it| (&it.size, it.ways, line));
    let outer = model.l2.iter().chain(&model.l3).map(|it| (&it.size, it.ways, outer_line));
    l1i.chain(l1d).chain(outer).try_for_each(check)
}
