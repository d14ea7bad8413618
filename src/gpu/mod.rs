//! AMDGPU code objects and their kernels, as a [`Disassembler`](crate::Disassembler) lists them.
//! Their code is decoded, and not executed.

mod code_object;
mod stats;
mod target_id;

pub use code_object::{CodeObject, Kernel};
pub use sim_amdgpu::kernel::{Argument, Limit, Occupancy, Resources};
pub use sim_amdgpu::{Gpu, Target, WaveSize};
pub use stats::KernelStats;
pub use target_id::TargetId;
pub(crate) use target_id::is_gpu_name;
