//! Generated programs move from every era to all four, and print the same.

use circlet::{Era, ToEra};
use rayon::prelude::*;

use super::runner::{Form, Trial, modules, programs_of, reference};
use super::seeds;
use super::source::Habits;
use crate::support::eras::{move_to, require_only_era};

/// Which era a module starts in changes from one to the next, unless `CIRCLET_EVERY_PAIR` is set.
#[test]
#[ignore = "needs LLVM 22"]
fn moving_to_an_era_changes_no_result() {
    let is_exhaustive = std::env::var_os("CIRCLET_EVERY_PAIR").is_some();
    let check = |(turn, seeds): &(usize, Vec<u64>)| {
        let programs = &programs_of(seeds);
        let expected = &reference(programs, &["-O0"]).unwrap();
        let sources: Vec<_> = Era::ALL.into_iter().filter(|it| it.can_say(&programs[0])).collect();
        let mut failures = Vec::new();
        for (index, to) in ToEra::ERAS.into_iter().enumerate() {
            let transform = &|cir: &str, _| {
                let (text, _) = move_to(cir, to).unwrap_or_else(|errors| panic!("{errors}"));
                require_only_era(&text, to);
                text
            };
            let trial =
                Trial { name: &format!("to-{}", to.name()), seeds: 0..0, routes: &[], transform };
            let route = (Form::LlvmIr, if (index + turn) % 4 == 0 { "-O2" } else { "-O0" });
            let starts = sources.iter().cycle().skip(turn + 2 * index + 5);
            let starts = starts.take(if is_exhaustive { sources.len() } else { 1 });
            failures
                .extend(starts.filter_map(|from| trial.failure(programs, expected, *from, route)));
        }
        failures
    };
    let failures: Vec<_> = modules(seeds(1)).par_iter().flat_map_iter(check).collect();
    assert!(failures.is_empty(), "{} failures\n{}", failures.len(), failures.join("\n"));
}
