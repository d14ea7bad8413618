//! Binding opcodes to their semantics, a family at a time.

use std::sync::OnceLock;

use crate::pattern;

/// Opcodes that share their semantics.
pub struct Family<B> {
    /// [`pattern`]s of LLVM's names, with spaces between them.
    pub opcodes: &'static str,
    /// What picks the semantics for one instruction.
    pub bind: B,
}

impl<B> Family<B> {
    fn patterns(&self) -> impl Iterator<Item = &'static str> + use<B> {
        self.opcodes.split_ascii_whitespace()
    }

    /// Whether an opcode is one of them.
    pub fn has(&self, opcode: &str) -> bool {
        self.patterns().any(|candidate| pattern::matches(candidate, opcode))
    }
}

/// An ISA's families: the tables of each file of each folder.
pub struct Families<B: 'static> {
    folders: &'static [&'static [&'static [Family<B>]]],
    /// Splitting them takes longer than matching them.
    patterns: OnceLock<Vec<(&'static str, B)>>,
}

impl<B: Copy> Families<B> {
    /// From the tables.
    pub const fn new(folders: &'static [&'static [&'static [Family<B>]]]) -> Self {
        Self { folders, patterns: OnceLock::new() }
    }

    fn iter(&self) -> impl Iterator<Item = &'static Family<B>> + use<B> {
        self.folders.iter().copied().flatten().copied().flatten()
    }

    /// Finds an opcode's family. It searches, so keep the answer.
    pub fn find(&self, opcode: &str) -> Option<B> {
        let patterns = self.patterns.get_or_init(|| {
            self.iter().flat_map(|family| family.patterns().map(|it| (it, family.bind))).collect()
        });
        patterns.iter().find(|(it, _)| pattern::matches(it, opcode)).map(|&(_, bind)| bind)
    }

    /// Lists the opcodes that are not in exactly one family, and the patterns that match none.
    pub fn faults(&self, opcodes: &[&str]) -> Vec<String> {
        let unbound = opcodes.iter().filter_map(|opcode| {
            let count = self.iter().filter(|family| family.has(opcode)).count();
            (count != 1).then(|| format!("{opcode} is in {count} families"))
        });
        let patterns = self.iter().flat_map(Family::patterns);
        let idle = patterns.filter(|it| !opcodes.iter().any(|opcode| pattern::matches(it, opcode)));
        unbound.chain(idle.map(|pattern| format!("{pattern} matches no opcode"))).collect()
    }
}

/// Evaluates `$body` with the constant `$name` set to `$value`, which is one of the listed ones.
/// This is how a field of the instruction becomes a parameter of its handler's type.
#[macro_export]
macro_rules! with_constant {
    ($name:ident: $kind:ty = $value:expr, [$($choice:literal),* ; $last:literal], $body:expr) => {
        match $value {
            $($choice => {
                const $name: $kind = $choice;
                $body
            })*
            _ => {
                const $name: $kind = $last;
                $body
            }
        }
    };
}

/// Evaluates `$body` with `$name` as the type at place `$index` of the list.
#[macro_export]
macro_rules! with_type {
    ($name:ident = $index:expr, [$only:ty], $body:expr) => {{
        let _: u32 = $index;
        type $name = $only;
        $body
    }};
    ($name:ident = $index:expr, [$first:ty, $($rest:ty),+], $body:expr) => {{
        let index: u32 = $index;
        if index == 0 {
            type $name = $first;
            $body
        } else {
            $crate::with_type!($name = index - 1, [$($rest),+], $body)
        }
    }};
}

/// The place of a lane type among `types`. Each is a width in bits, and whether it is signed, which
/// decides only between two of the same width.
pub fn place_of_lane(wanted: (usize, bool), types: &[(usize, bool)]) -> u32 {
    let exact = types.iter().position(|&it| it == wanted);
    let place = exact.or_else(|| types.iter().position(|it| it.0 == wanted.0));
    place.expect("the family lists each width that it has") as u32
}

/// Evaluates `$body` with `$name` as the listed type that
/// [`crate::family::place_of_lane`] finds for `$wanted`.
#[macro_export]
macro_rules! with_lane_type {
    ($name:ident = $wanted:expr, [$($lane:ty),+], $body:expr) => {{
        use $crate::lanes::Lane;
        let types = &[$((<$lane as Lane>::BITS, <$lane>::SIGNED)),+];
        let place = $crate::family::place_of_lane($wanted, types);
        $crate::with_type!($name = place, [$($lane),+], $body)
    }};
}

/// Evaluates `$body` with the constant `$name` set to a condition code.
#[macro_export]
macro_rules! with_condition {
    ($name:ident = $value:expr, $body:expr) => {
        $crate::with_constant!($name: u8 = $value, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13; 14], $body)
    };
}
