//! Windows has no confinement.

pub fn why_confinement_is_lacking() -> Option<String> {
    Some("Windows has none".into())
}

pub fn what_gets_through(
    _outside: &std::path::Path,
    _inside: &std::path::Path,
) -> std::io::Result<Vec<String>> {
    Ok(vec!["do anything that you can".into()])
}
