//! Patterns for families of opcode names, as a shell writes them.
//!
//! `*` is any text, `?` is any one character, and `{a,b}` is either. Braces do not nest.

/// A bit for each length of the start of a name that the pattern so far can match. Following all
/// at once, with no backtracking, keeps the time linear in the pattern.
type Ends = u128;

/// Whether the whole of `name` matches. No opcode's name is too long to, at 127 bytes.
pub fn matches(pattern: &str, name: &str) -> bool {
    let (pattern, name) = (pattern.as_bytes(), name.as_bytes());
    may_start(pattern, name)
        && name.len() < Ends::BITS as usize
        && advance(pattern, name, 1) >> name.len() == 1
}

/// Most patterns fail at the first letter, and finding an opcode's family tries hundreds.
fn may_start(pattern: &[u8], name: &[u8]) -> bool {
    let Some(first) = name.first() else { return true };
    let fits = |byte: &u8| byte == first || matches!(byte, b'*' | b'?' | b',' | b'}');
    match pattern {
        [b'{', ..] => {
            let choices = pattern.windows(2).take_while(|pair| pair[0] != b'}');
            choices.filter(|pair| matches!(pair[0], b'{' | b',')).any(|pair| fits(&pair[1]))
        }
        _ => pattern.first().is_some_and(fits),
    }
}

/// Refuses a pattern that is malformed.
pub fn check(pattern: &str) -> Result<(), String> {
    let braces: String = pattern.matches(['{', '}']).collect();
    if braces != "{}".repeat(braces.len() / 2) {
        return Err(format!("the braces of `{pattern}` must pair up, and may not nest"));
    }
    Ok(())
}

fn advance(mut pattern: &[u8], name: &[u8], mut ends: Ends) -> Ends {
    while let Some((&wanted, rest)) = pattern.split_first().filter(|_| ends != 0) {
        pattern = rest;
        ends = match wanted {
            b'*' => (Ends::MAX << ends.trailing_zeros()) & (Ends::MAX >> (127 - name.len())),
            b'{' => {
                let Some(end) = rest.iter().position(|&byte| byte == b'}') else { return 0 };
                pattern = &rest[end + 1..];
                let choices = rest[..end].split(|&byte| byte == b',');
                choices.fold(0, |all, choice| all | advance(choice, name, ends))
            }
            _ => after_byte(wanted, name, ends),
        };
    }
    ends
}

fn after_byte(wanted: u8, name: &[u8], mut ends: Ends) -> Ends {
    let mut after = 0;
    while ends != 0 {
        let end = ends.trailing_zeros();
        if name.get(end as usize).is_some_and(|&found| wanted == found || wanted == b'?') {
            after |= 2 << end;
        }
        ends &= ends - 1;
    }
    after
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_whole_names() {
        assert!(matches("{ADD,SUB}{,S}?rs", "SUBSXrs") && matches("{ADD,SUB}{,S}?rs", "ADDWrs"));
        assert!(matches("LD*_POST", "LD1i8_POST") && matches("*", ""));
        assert!(matches("{LD*,ST}_POST", "LD1i8_POST") && !matches("{LD*,ST}_POST", "ST1_POST"));
        assert!(!matches("ADD", "ADDP") && !matches("ADD?", "ADD") && !matches("{A,B", "A"));
        assert!(check("{A,{B,C}}").is_err() && check("A}").is_err() && check("{A,B}*{C}").is_ok());
    }

    /// Backtracking would try 2⁶⁴ combinations.
    #[test]
    fn choices_do_not_multiply() {
        let involved = "{,*}".repeat(64);
        assert!(!matches(&format!("{involved}!"), "ADDWrs"));
        assert!(matches(&format!("A{involved}W{involved}s"), "ADDWrs"));
    }
}
