//! Windows has no confinement.

pub fn why_confinement_is_lacking() -> Option<String> {
    Some("Windows has none".into())
}

pub fn require_that_it_holds(_scratch: &std::path::Path) -> Result<(), String> {
    why_confinement_is_lacking().map_or(Ok(()), Err)
}
