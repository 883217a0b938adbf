//! What the user and the target decide about a plan.

use std::collections::BTreeMap;

use types::recipe::Refusal;

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Whether the core has each feature. One that is not listed is tried.
    pub features: BTreeMap<String, bool>,
    pub vector_bits: Option<u16>,
    pub streaming_vector_bits: Option<u16>,
    /// Also time the forms that need EL1.
    pub privileged: bool,
    /// Also time with fast, slow and subnormal operands.
    pub values: bool,
    /// Set PSTATE.DIT, and vary the operands of every form.
    pub dit: bool,
}

impl Options {
    /// The first of `alternatives` that the core has, or else may have.
    pub fn choose_features(&self, alternatives: &[Vec<String>]) -> Result<Vec<String>, Refusal> {
        let state = |feature: &String| self.features.get(feature).copied();
        let has =
            |features: &&Vec<String>| features.iter().all(|feature| state(feature) == Some(true));
        let may_have =
            |features: &&Vec<String>| features.iter().all(|feature| state(feature) != Some(false));
        if let Some(features) = alternatives.iter().find(has).or(alternatives.iter().find(may_have))
        {
            return Ok(features.clone());
        }
        let mut missing: Vec<String> = Vec::new();
        for features in alternatives {
            let lacking: Vec<_> =
                features.iter().filter(|&feature| state(feature) == Some(false)).cloned().collect();
            missing.extend(Some(lacking.join(" and ")).filter(|text| !missing.contains(text)));
        }
        if missing.is_empty() {
            Ok(Vec::new())
        } else {
            Err(Refusal::Unsupported(format!("needs {}", missing.join(", or "))))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choose(core: &[(&str, bool)], alternatives: &[&[&str]]) -> Result<Vec<String>, Refusal> {
        let features = core.iter().map(|&(name, has)| (name.to_owned(), has)).collect();
        let alternatives: Vec<Vec<_>> =
            alternatives.iter().map(|list| list.iter().map(|s| s.to_string()).collect()).collect();
        Options { features, ..Options::default() }.choose_features(&alternatives)
    }

    #[test]
    fn a_feature_that_the_core_has_beats_one_that_it_may_have() {
        assert_eq!(choose(&[("sme", true)], &[&["sve2p1"], &["sme"]]).unwrap(), ["sme"]);
        assert_eq!(choose(&[("sme", false)], &[&["sme"], &["sve2p1"]]).unwrap(), ["sve2p1"]);
    }

    #[test]
    fn a_refusal_names_only_what_is_missing() {
        let refusal = choose(
            &[("bf16", true), ("sve", false), ("sme", false)],
            &[&["bf16", "sve"], &["bf16", "sme"]],
        );
        assert_eq!(refusal, Err(Refusal::Unsupported("needs sve, or sme".to_owned())));
    }
}
