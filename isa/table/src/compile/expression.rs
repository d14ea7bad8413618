//! Conditions, and the holes of templates, are Rust expressions in which a letter is the value of
//! that operand.

use super::Result;
use super::emit::Pool;
use super::row::{Row, letter, lettered};
use std::collections::BTreeSet;

/// The parameters that a function of expressions may have no use for.
const PARAMETERS: [&str; 3] = ["number", "instruction", "features"];

/// The operands that an expression mentions.
fn operands(expression: &str) -> BTreeSet<usize> {
    let outside_strings = expression.split('"').step_by(2);
    let words = outside_strings.flat_map(|code| {
        // A name directly before a parenthesis is a function.
        let words = code.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
        words.filter(|word| !word.ends_with('('))
    });
    words
        .filter_map(|word| lettered(word.trim_end_matches(|c: char| !c.is_alphanumeric())))
        .collect()
}

/// Distinct expressions, which become the arms of one function. They are numbered from one, and
/// zero stands for none.
#[derive(Default)]
pub(super) struct Expressions(Pool<String>);

impl Expressions {
    /// Gives the number of an expression about the operands of `row`.
    pub fn add(&mut self, expression: &str, row: &Row) -> Result<u16> {
        match operands(expression).last() {
            _ if expression.is_empty() => Ok(0),
            Some(&last) if last >= row.operands.explicit.len() => {
                Err(format!("{} has no operand {} for `{expression}`", row.name, letter(last))
                    .into())
            }
            _ => Ok(self.0.add(expression.into())? + 1),
        }
    }

    /// A function with `number` and `instruction` among its parameters. `none` is what it does for
    /// the number zero, and `arm` gives what it does with an expression.
    pub fn emit(&self, signature: &str, none: &str, arm: fn(&str) -> String) -> String {
        let mut arms = String::new();
        for (expression, number) in self.0.items.iter().zip(1..) {
            let bind = |n| format!("let {} = instruction.operand({n}); ", letter(n));
            let bindings: String = operands(expression).into_iter().map(bind).collect();
            arms += &format!("{number} => {{ {bindings}{} }}\n", arm(expression));
        }
        let body = match arms.is_empty() {
            true => none.to_owned(),
            false => format!("match number {{\n{arms}_ => {none} }}"),
        };
        // What one instruction set's expressions need, another's may not.
        let unused = PARAMETERS.into_iter().filter(|name| !body.contains(name));
        let signature =
            unused.fold(signature.to_owned(), |text, name| text.replace(&format!("{name}:"), "_:"));
        format!("pub(super) {signature} {{\n{body} }}\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_letters_are_operands() {
        assert_eq!(operands(r#"x(a) + f(d>>6, "b", e2, 0xc)"#), BTreeSet::from([0, 3]));
    }
}
