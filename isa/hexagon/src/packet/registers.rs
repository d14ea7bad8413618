//! The registers that a member of a packet reads and writes.

use std::ops::{BitAnd, BitOr, BitOrAssign, Not};

use crate::cpu::{
    CONTROL, CS0, FP, FRAMEKEY, FRAMELIMIT, GP, LC0, LC1, LR, M0, P0, Q0, SA0, SA1, SCALARS, SP,
    VTMP,
};
use crate::decode::{ImplicitRegister, Member, RegisterFile};

/// A slot, with the file that it is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// A general, control or predicate register.
    Scalar(u8),
    /// A V or Q register.
    Vector(u8),
}

impl std::fmt::Display for Slot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        use crate::cpu::{CONTROL, P0, Q0};
        let (file, first) = match self {
            Self::Scalar(..CONTROL) => ('r', 0),
            Self::Scalar(..P0) => ('c', CONTROL),
            Self::Scalar(_) => ('p', P0),
            Self::Vector(..Q0) => ('v', 0),
            Self::Vector(_) => ('q', Q0),
        };
        write!(f, "{file}{}", self.number() - first)
    }
}

impl Slot {
    /// Its number in its file.
    pub fn number(self) -> u8 {
        let (Self::Scalar(number) | Self::Vector(number)) = self;
        number
    }

    /// A number that no slot of the other file has, below 128.
    pub fn index(self) -> u8 {
        match self {
            Self::Scalar(number) => number,
            Self::Vector(number) => SCALARS + number,
        }
    }
}

/// A set of slots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Slots(u128);

impl Slots {
    /// The `count` slots of the pair or quad that `slot` is in.
    fn group(slot: Slot, count: u8) -> Self {
        Self(((1 << count) - 1) << (slot.index() & !(count - 1)))
    }

    /// Whether it has none.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether it has any of `other`.
    pub fn meets(self, other: impl Into<Self>) -> bool {
        !(self & other.into()).is_empty()
    }

    /// The slots in order.
    pub fn iter(self) -> impl Iterator<Item = Slot> {
        let rests = std::iter::successors(Some(self.0), |rest| Some(rest & rest.checked_sub(1)?));
        rests.take_while(|&rest| rest != 0).map(|rest| match rest.trailing_zeros() as u8 {
            number @ ..SCALARS => Slot::Scalar(number),
            index => Slot::Vector(index - SCALARS),
        })
    }
}

impl From<Slot> for Slots {
    fn from(slot: Slot) -> Self {
        Self::group(slot, 1)
    }
}

impl FromIterator<Slots> for Slots {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        sets.into_iter().fold(Self::default(), BitOr::bitor)
    }
}

impl BitOr for Slots {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Slots {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Slots {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for Slots {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// The predicate that an instruction depends on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Guard {
    /// Its slot.
    pub predicate: u8,
    /// Its place among the operands, unless it is implied.
    pub operand: Option<usize>,
    /// The value for which the instruction happens.
    pub sense: bool,
    /// It is the value that the packet gives it.
    pub is_new: bool,
}

/// A member, with what it does to registers.
#[derive(Clone, Debug)]
pub(crate) struct Use {
    /// The instruction.
    pub member: Member,
    /// Its predicate, if it has one.
    pub guard: Option<Guard>,
    /// The place of the operand that takes another member's result.
    pub new_value: Option<usize>,
    /// What it reads as it was before the packet, unless a member loads it with `.cur` or `.tmp`.
    pub old: Slots,
    /// What it reads as the packet leaves it.
    pub new: Slots,
    /// What it writes.
    pub writes: Slots,
    /// What it gives the other members alone, by `.tmp`.
    pub temporary: Slots,
    /// What it both writes and gives them, by `.cur`.
    pub current: Slots,
    /// The new value is a gather's.
    stores_gathered: bool,
}

/// The slots of an implicit register. USR's parts are not in slots: its flags only accumulate, and
/// transfers of the whole come before and after the rest of a packet.
fn implicit(register: ImplicitRegister) -> Slots {
    use ImplicitRegister as Named;
    let slot = match register {
        Named::R29 => SP,
        Named::R30 => FP,
        Named::R31 => LR,
        Named::P0 => P0,
        Named::P1 => P0 + 1,
        Named::P3 => P0 + 3,
        Named::Sa0 => SA0,
        Named::Lc0 => LC0,
        Named::Sa1 => SA1,
        Named::Lc1 => LC1,
        Named::Gp => GP,
        Named::Framekey => FRAMEKEY,
        Named::Framelimit => FRAMELIMIT,
        Named::Cs => return Slots::group(Slot::Scalar(CS0), 2),
        Named::Vtmp => return Slot::Vector(VTMP).into(),
        _ => return Slots::default(),
    };
    Slot::Scalar(slot).into()
}

impl Use {
    /// Looks at one of a packet's `members`.
    pub fn of(member: Member, members: &[Member]) -> Self {
        let opcode = member.instruction.opcode;
        let producer = member.producer.map(|place| members[usize::from(place)].instruction.opcode);
        let none = Slots::default();
        let mut this = Self {
            member,
            guard: None,
            new_value: opcode.new_value_consumer(),
            old: opcode.implicit_reads().iter().copied().map(implicit).collect(),
            new: none,
            writes: opcode.implicit_writes().iter().copied().map(implicit).collect(),
            temporary: none,
            current: none,
            stores_gathered: producer.is_some_and(|it| it.name().contains("vgather")),
        };
        // To LLVM a call reads SP, on behalf of the function.
        if opcode.is_call() {
            this.old = none;
        }
        this.guard = this.find_guard();
        if let Some(Guard { predicate, is_new: true, .. }) = this.guard {
            this.new = Slot::Scalar(predicate).into();
            this.old = this.old & !this.new;
        }
        for (n, operand) in opcode.operands().iter().enumerate() {
            let Some((slot, slots)) = this.register(n) else { continue };
            let is_vector_result = operand.is_def() && matches!(slot, Slot::Vector(_));
            if is_vector_result && opcode.is_hvx_tmp() {
                this.temporary |= slots;
            } else if operand.is_def() {
                this.writes |= slots;
                this.current |= if is_vector_result && opcode.is_hvx_cur() { slots } else { none };
            } else if this.new_value == Some(n) {
                this.new |= slots;
            } else if !this.guard.is_some_and(|it| it.is_new && it.operand == Some(n)) {
                this.old |= slots;
            }
        }
        this
    }

    fn find_guard(&self) -> Option<Guard> {
        let opcode = self.member.instruction.opcode;
        let predication = opcode.predication()?;
        let is_predicate = |slot: &Slot| matches!(slot, Slot::Scalar(P0..));
        let mut sources = opcode.operands().iter().enumerate().filter(|(_, it)| !it.is_def());
        let named = sources
            .find_map(|(n, _)| Some((Some(n), Some(self.register(n)?.0).filter(is_predicate)?)));
        let implied =
            || (self.old | self.writes).iter().find(is_predicate).map(|slot| (None, slot));
        let (operand, slot) = named.or_else(implied)?;
        Some(Guard {
            predicate: slot.number(),
            operand,
            sense: predication.sense,
            is_new: predication.is_new,
        })
    }

    /// The slot of operand `n`, and all that it covers, if it is a register of a user program.
    pub fn register(&self, n: usize) -> Option<(Slot, Slots)> {
        let class = self.member.instruction.opcode.operands()[n].class()?;
        let number = self.member.operand(n) as u8;
        let slot = match class.file() {
            RegisterFile::General => Slot::Scalar(number),
            RegisterFile::Control => Slot::Scalar(CONTROL + number),
            RegisterFile::Predicate => Slot::Scalar(P0 + number),
            RegisterFile::Modifier => Slot::Scalar(M0 + number % 2),
            RegisterFile::Vector if self.stores_gathered => Slot::Vector(VTMP),
            RegisterFile::Vector => Slot::Vector(number),
            RegisterFile::VectorPredicate => Slot::Vector(Q0 + number),
            RegisterFile::Other => return None,
        };
        Some((slot, Slots::group(slot, class.count() as u8)))
    }
}
