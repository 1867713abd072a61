//! Runs passes by name.

use circlet::{Diagnostics, NamedPass, PassManager, PrintOptions};

/// The canonical form after these passes, with the module verified after each.
pub fn try_after(cir: &str, passes: &[&str]) -> Result<String, Diagnostics> {
    let mut manager = PassManager::new();
    for name in passes {
        NamedPass::find(name).unwrap_or_else(|| panic!("no pass `{name}`")).add_to(&mut manager);
    }
    let output = manager.verify_each(true).run(circlet::check(cir, &Default::default())?)?;
    Ok(circlet::print(output.module(), &PrintOptions::default().with_canonical(true)).to_string())
}

/// Each pass alone, all of them in the catalogue's order, and `random` pipelines from a seed.
pub fn pipelines(seed: u64, random: usize) -> Vec<Vec<&'static str>> {
    let names: Vec<_> = NamedPass::ALL.iter().map(|pass| pass.names[0]).collect();
    let mut rng = fastrand::Rng::with_seed(seed);
    let any = |_| (0..rng.usize(3..12)).map(|_| names[rng.usize(..names.len())]).collect();
    let alone = names.iter().map(|name| vec![*name]);
    alone.chain([names.clone()]).chain((0..random).map(any)).collect()
}
