//! Which features `sim` implements, and why each of the other opcodes stops the guest.

use crate::decode::Opcode;
use crate::features::Features;

/// Features whose instructions are all implemented.
const IMPLEMENTED: &str = "fp-armv8 neon fullfp16 fp16fml aes sha2 sha3 sm4 crc lse lor rcpc rcpc-immo rdm \
    dotprod i8mm bf16 complxnum jsconv fptoint flagm altnzcv sb dit ssbs ccpp ccdp pan el3 tracev8.4 \
    pauth fpac bti mte sve sve2 sve-aes sve-bitperm sve-sha3 sve-sm4";

/// Features by the starts of their names, and why their instructions are not run.
const UNSUPPORTED: [(&str, &str); 3] = [
    ("sme ssve", "SME is not implemented"),
    ("f32mm f64mm", "SVE's floating-point matrix extensions are not implemented"),
    (
        "brbe cmh cmpbr cpa cssc d128 f16f32 f16mm f8f faminmax fp8 fprcvt gcs hbc ite ls64 lscp lse128 lsfe \
         lsui lut mops nmi pauth-lr pcdphint poe2 rcpc3 sve2p sve-aes2 sve-b16 sve-bfscale sve-f16 \
         tev the wfxt xs",
        "extensions newer than Neoverse V2's are not implemented",
    ),
];

pub(crate) fn implemented_features() -> impl Iterator<Item = &'static str> {
    IMPLEMENTED.split_ascii_whitespace()
}

/// Why an opcode stops the guest even on a CPU that has it, if it does.
pub fn why_unsupported(opcode: Opcode) -> Option<&'static str> {
    let reason = |features: Features| {
        let names: Vec<&str> = features.names().collect();
        let is_needed = |start: &str| names.iter().any(|name| name.starts_with(start));
        UNSUPPORTED.iter().position(|(starts, _)| starts.split_ascii_whitespace().any(is_needed))
    };
    // Any one set of features is enough. Most of SVE is in SME too, which is the reason only if
    // there is no other.
    let reasons: Option<Vec<usize>> = opcode.requirement().alternatives().map(reason).collect();
    reasons?.into_iter().max().map(|place| UNSUPPORTED[place].1)
}
