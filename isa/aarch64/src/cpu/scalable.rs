//! SVE's registers, as granules of 128 bits.

use bytemuck::Pod;
use sim_core::lanes::Vector;

use super::Cpu;

/// The most granules in a vector.
pub(crate) const GRANULES: usize = 16;

/// Slots of vectors in which an instruction's earlier steps leave sources for its last.
pub(crate) const SCRATCH: [u8; 3] = [32, 33, 34];
const STRIDE: usize = 36;
/// Enough for any byte to name a slot of any granule.
pub(super) const SLOTS: usize = STRIDE * (GRANULES - 1) + 256;

/// The slot of the first-fault register among the predicates.
pub const FFR: u8 = 16;
/// The slot of a predicate that is always true, which governs unpredicated instructions.
pub(crate) const ALL: u8 = 17;
/// The slot of a predicate that nothing reads, for an instruction that only sets flags.
pub(crate) const DISCARDED: u8 = 18;

/// A bit for each byte of each granule. Those beyond the vector's length mean nothing.
pub(crate) type Predicate = [u16; GRANULES];

pub(super) fn first_predicates() -> [Predicate; 32] {
    std::array::from_fn(|slot| [if slot == usize::from(ALL) { u16::MAX } else { 0 }; GRANULES])
}

impl Cpu {
    /// One whose vectors have this many bytes, a multiple of 16 up to 256.
    pub fn with_vector_bytes(bytes: usize) -> Self {
        Self { last_granule: (bytes / 16 - 1) as u8, ..Self::default() }
    }

    /// The bytes in a Z register.
    #[inline(always)]
    pub fn vector_bytes(&self) -> usize {
        16 * self.granules()
    }

    /// From 1 to [`GRANULES`], as the optimiser can see.
    #[inline(always)]
    pub(crate) fn granules(&self) -> usize {
        usize::from(self.last_granule) % GRANULES + 1
    }

    #[inline(always)]
    pub(crate) fn z(&self, slot: u8, granule: usize) -> Vector {
        self.z[STRIDE * (granule % GRANULES) + usize::from(slot)]
    }

    #[inline(always)]
    pub(crate) fn set_z(&mut self, slot: u8, granule: usize, value: Vector) {
        self.z[STRIDE * (granule % GRANULES) + usize::from(slot)] = value;
    }

    /// An element of a Z register, counted through all its granules.
    #[inline(always)]
    pub(crate) fn element<T: Pod>(&self, slot: u8, index: usize) -> T {
        let count = size_of::<Vector>() / size_of::<T>();
        bytemuck::cast_slice(&[self.z(slot, index / count)])[index % count]
    }

    /// Clears what a write of a V register leaves of its Z register.
    pub(crate) fn clear_upper(&mut self, slot: u8) {
        (1..self.granules()).for_each(|granule| self.set_z(slot, granule, Vector::ZERO));
    }

    #[inline(always)]
    pub(crate) fn p(&self, slot: u8) -> &Predicate {
        &self.p[usize::from(slot % 32)]
    }

    #[inline(always)]
    pub(crate) fn p_mut(&mut self, slot: u8) -> &mut Predicate {
        &mut self.p[usize::from(slot % 32)]
    }

    /// The bytes of a Z register.
    pub fn z_bytes(&self, register: u8) -> Vec<u8> {
        let granule = |granule| bytemuck::cast::<_, [u8; 16]>(self.z(register, granule));
        (0..self.granules()).flat_map(granule).collect()
    }

    /// Writes a Z register. Bytes that are not given are zero, and those to spare are ignored.
    pub fn set_z_bytes(&mut self, register: u8, bytes: &[u8]) {
        let mut parts = bytes.chunks(16);
        for granule in 0..self.granules() {
            self.set_z(register, granule, Vector::from_low_bytes(parts.next().unwrap_or_default()));
        }
    }

    /// The bytes of a P register, or of [`FFR`].
    pub fn p_bytes(&self, register: u8) -> Vec<u8> {
        bytemuck::cast_slice(&self.p(register)[..self.granules()]).to_vec()
    }

    /// Writes a P register or [`FFR`], as [`Self::set_z_bytes`] does a Z register.
    pub fn set_p_bytes(&mut self, register: u8, bytes: &[u8]) {
        let byte = |index: usize| bytes.get(index).copied().unwrap_or(0);
        *self.p_mut(register) =
            std::array::from_fn(|n| u16::from_le_bytes([byte(2 * n), byte(2 * n + 1)]));
    }

    /// Clears the predicates and all of Z but V, as Linux does in a system call.
    pub fn discard_sve(&mut self) {
        (0..32).for_each(|register| self.clear_upper(register));
        self.p = first_predicates();
    }
}
