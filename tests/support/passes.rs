//! Runs passes by name.

use circlet::{Diagnostics, NamedPass, PassManager, PrintOptions};

/// The canonical form after these passes, with the module verified after each. Without that the
/// manager runs several passes on one function at a time, which must come to the same.
pub fn try_after(cir: &str, passes: &[&str]) -> Result<String, Diagnostics> {
    let input = circlet::check(cir, &Default::default())?;
    let run = |input, verifies_each| {
        let mut manager = PassManager::new();
        for name in passes {
            let pass = NamedPass::find(name).unwrap_or_else(|| panic!("no pass `{name}`"));
            pass.add_to(&mut manager);
        }
        let module = match verifies_each {
            true => manager.verify_each(true).run(input)?.into_module(),
            false => manager.run_unverified(input)?.0,
        };
        let canonical = PrintOptions::default().with_canonical(true);
        Ok::<_, Diagnostics>(circlet::print(&module, &canonical).to_string())
    };
    let again = (passes.len() > 1).then(|| input.clone());
    let apart = run(input, true)?;
    if let Some(input) = again {
        assert!(run(input, false)? == apart, "{passes:?} give another result together:\n{cir}");
    }
    Ok(apart)
}

/// Each pass alone, all of them in the catalogue's order, and `random` pipelines from a seed.
pub fn pipelines(seed: u64, random: usize) -> Vec<Vec<&'static str>> {
    let names: Vec<_> = NamedPass::ALL.iter().map(|pass| pass.names[0]).collect();
    let mut rng = fastrand::Rng::with_seed(seed);
    let any = |_| (0..rng.usize(3..12)).map(|_| names[rng.usize(..names.len())]).collect();
    let alone = names.iter().map(|name| vec![*name]);
    alone.chain([names.clone()]).chain((0..random).map(any)).collect()
}
