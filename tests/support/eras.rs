//! Moves text to an era, and judges the result without the printer.

use circlet::{Diagnostics, Era, PassManager, PrintOptions, ToEra};

use super::lowering::verified;

/// The text, verified before it is printed, and the warnings of the move.
pub fn move_to(cir: &str, era: Era) -> Result<(String, Diagnostics), Diagnostics> {
    let input = circlet::check(cir, &Default::default())?;
    let output = PassManager::new().add(ToEra::new(era)).run(input)?;
    let text = circlet::print(output.module(), &PrintOptions::default()).to_string();
    Ok((text, output.warnings().clone()))
}

/// Text that gives away an era, with the first and the last that have it.
const TELLTALES: &[(&str, Era, Era)] = &[
    ("!cir.record<", Era::Incubator, Era::Llvm22),
    ("!cir.struct<", Era::June2026, Era::Latest),
    ("!cir.union<", Era::June2026, Era::Latest),
    (" padded {", Era::Incubator, Era::June2026),
    ("{data ", Era::Latest, Era::Latest),
    ("!cir.bitfield<", Era::Latest, Era::Latest),
    (", bitint>", Era::June2026, Era::Latest),
    ("!cir.eh_token", Era::June2026, Era::Latest),
    ("#cir.record_layout<", Era::June2026, Era::Latest),
    ("#cir.global_offset<", Era::Latest, Era::Latest),
    ("#cir<extra", Era::Incubator, Era::Incubator),
    ("cir.sob", Era::Incubator, Era::Incubator),
    ("!cir.self", Era::Latest, Era::Incubator),
    ("\"cir.target-", Era::June2026, Era::Latest),
];

/// Requires valid text in which every op was read by a template of this era.
#[track_caller]
pub fn require_only_era(text: &str, era: Era) {
    assert!(verified(text).module().is_spelt_in(era), "an op is not of {era:?}:\n{text}");
    for line in text.lines().filter_map(|it| it.split("//").next()) {
        let is_foreign =
            |it: &&(&str, Era, Era)| line.contains(it.0) && !(it.1..=it.2).contains(&era);
        assert_eq!(TELLTALES.iter().find(is_foreign), None, "in {era:?}: {line}");
    }
}
