//! How the name of a spec tells that it is a finding, and whether it has been kept.

use super::Selected;
use crate::text::compiled;

/// What follows the finding's name in that of its spec.
pub const KEPT: &str = ", kept";
pub const AWAITS_ITS_FIX: &str = ", kept until it is mended";

/// The name of the finding, and what follows it.
pub fn name_of(selected: &Selected) -> Option<(&str, &str)> {
    let name = selected.declared.name.as_deref()?;
    let finding = compiled("^[a-z]+-[0-9a-f]{6}").find(name)?;
    let rest = &name[finding.end()..];
    ["", KEPT, AWAITS_ITS_FIX]
        .contains(&rest)
        .then_some((finding.as_str(), rest))
}

pub fn awaits_its_fix(selected: &Selected) -> bool {
    name_of(selected).is_some_and(|(_, rest)| rest == AWAITS_ITS_FIX)
}
