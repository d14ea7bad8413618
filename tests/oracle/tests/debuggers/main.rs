//! The real GDB and LLDB on `sim --gdb`. Expected values follow from the guests' sources.

mod armv9;
mod connections;
mod gdb;
mod lldb;
mod session;

/// The numbers in an answer to `monitor cycles`.
fn cycles(answer: &str) -> [i64; 2] {
    let numbers = answer.split(' ').filter_map(|word| word.parse().ok());
    numbers.collect::<Vec<_>>().try_into().unwrap()
}
