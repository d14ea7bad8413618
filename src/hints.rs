//! Suggestions for names that are not known.

use sim_loader::plain;

/// The known name that is most like `wanted`.
pub(crate) fn nearest<T: AsRef<str>>(
    wanted: &str,
    known: impl IntoIterator<Item = T>,
) -> Option<T> {
    // The distance takes time and memory for each pair of letters, and either name may be a file's.
    let start = |name: &str| name.chars().take(256).collect::<String>().to_lowercase();
    let wanted = start(wanted);
    let distance = |name: &T| {
        let name = name.as_ref().to_lowercase();
        (!name.contains(&wanted), strsim::damerau_levenshtein(&wanted, &start(&name)))
    };
    known.into_iter().min_by_key(distance)
}

/// `; did you mean NAME?`, or nothing if no name is known.
pub(crate) fn suggestion<T: AsRef<str>>(
    wanted: &str,
    known: impl IntoIterator<Item = T>,
) -> String {
    let hint = |name: T| format!("; did you mean {}?", plain(name.as_ref()));
    nearest(wanted, known).map(hint).unwrap_or_default()
}
