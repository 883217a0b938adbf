//! "Did you mean" for misspelt names.

use crate::error::{Error, Result};

const MOST_SUGGESTIONS: usize = 4;
/// No name comes near this, and the time to rank or match grows with the length.
const MOST_CHARACTERS: usize = 256;

/// The error for a `name` that is not among the `known` names of its kind.
pub fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    let unknown =
        || Error::Input(format!("unknown {kind} {name:?}; nearest: {}", nearest(name, known)));
    check_length(kind, name).err().unwrap_or_else(unknown)
}

pub fn check_length(kind: &str, name: &str) -> Result<()> {
    match name.chars().count() {
        count if count > MOST_CHARACTERS => Err(Error::Input(format!(
            "the {kind} has {count} characters, and the limit is {MOST_CHARACTERS}"
        ))),
        _ => Ok(()),
    }
}

/// The few `known` names most like `name`, as a list in prose.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let lowered = name.to_lowercase();
    let mut ranked: Vec<_> = known
        .into_iter()
        .map(|other| (strsim::damerau_levenshtein(&lowered, &other.to_lowercase()), other))
        .collect();
    ranked.sort_unstable();
    ranked.dedup();
    let nearest: Vec<_> = ranked.iter().take(MOST_SUGGESTIONS).map(|(_, other)| *other).collect();
    nearest.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closest_name_comes_first_whatever_its_case() {
        let error = unknown("CPU", "Cortex-A5S", ["neoverse-v2", "cortex-a710", "cortex-a55"]);
        assert_eq!(
            error.to_string(),
            "unknown CPU \"Cortex-A5S\"; nearest: cortex-a55, cortex-a710, neoverse-v2"
        );
    }
}
