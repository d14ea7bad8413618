//! Why an opcode stops the guest even on a CPU that has it.

use sim_core::family::{Families, Family};

use crate::decode::Opcode;

static UNSUPPORTED: Families<&str> = Families::new(&[&[&[
    Family { opcodes: "L6_memcpy Y6_dm*", bind: "the DMA engine is not implemented" },
    Family { opcodes: "V6_z* V6_vrmpyz*", bind: "the Z register is not publicly documented" },
    Family {
        opcodes: "V6_vrmpy*_rtt*",
        bind: "only V65 has it, and it is not publicly documented",
    },
    Family {
        opcodes: "V6_valign4 V6_*f8* V6_?et_qfext* V6_vmerge_qf V6_vcvt2_* V6_vmpy_rt_* V6_vilog2_* \
            V6_veq{h,s}f* V6_v{abs,neg,conv}_qf{16,32}_{hf,sf,qf16,qf32} V6_vconv_bf_qf32 \
            V6_vconv_h_hf_rnd V6_vsub_{h,s}f_mix",
        bind: "instructions after V73 are not implemented",
    },
]]]);

/// Why an opcode stops the guest even on a CPU that has it, if it does.
pub fn why_unsupported(opcode: Opcode) -> Option<&'static str> {
    UNSUPPORTED.find(opcode.name())
}
