//! Names as C++ and Rust source has them.

use std::borrow::Cow;
use std::fmt;

/// A C++ name can refer to its own parts, and so double in length with every few bytes.
const LONGEST: usize = 1 << 16;

/// The name itself if it is not mangled, is damaged, or would be too long.
pub(crate) fn demangle(name: &str) -> Cow<'_, str> {
    // The C++ demangler also takes bare type codes, and would turn `f` into `float`.
    let is_mangled = name.starts_with("_Z") || name.starts_with("_R");
    let demangled = is_mangled.then(|| rust(name).or_else(|| cpp(name))).flatten();
    demangled.map_or(Cow::Borrowed(name), Cow::Owned)
}

fn rust(name: &str) -> Option<String> {
    Some(format!("{:#}", rustc_demangle::try_demangle(name).ok()?))
}

fn cpp(name: &str) -> Option<String> {
    let (symbol, mut text) = (cpp_demangle::Symbol::new(name).ok()?, Bounded(String::new()));
    symbol.structured_demangle(&mut text, &Default::default()).ok()?;
    Some(text.0)
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, part: &str) -> fmt::Result {
        self.0.push_str(part);
        if self.0.len() <= LONGEST { Ok(()) } else { Err(fmt::Error) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `f(A, P<A, A>, P<P<A, A>, P<A, A>>, …)`.
    fn doubling(steps: usize) -> String {
        let numbers = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars().take(steps);
        let more: String = numbers.map(|last| format!("S0_IS{last}_S{last}_E")).collect();
        format!("_Z1f1A1PIS_S_E{more}")
    }

    #[test]
    fn a_name_that_would_fill_the_memory_stays_mangled() {
        // As llvm-cxxfilt has it, but for the spaces between the closing brackets.
        let short = demangle(&doubling(1)).replace("> >", ">>");
        assert_eq!(short, "f(A, P<A, A>, P<P<A, A>, P<A, A>>)");
        assert_eq!(demangle(&doubling(35)), doubling(35));
    }
}
