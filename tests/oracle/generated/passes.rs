//! Generated programs print the same after each pass, and after random pipelines.

use rayon::prelude::*;

use super::runner::{Form, Trial, modules, programs_of, reference};
use super::seeds;
use super::source::{Era, Habits};
use crate::support::passes::{pipelines, try_after};

/// Which era meets which pass changes from module to module.
#[test]
#[ignore = "needs LLVM 22"]
fn passes_change_no_result() {
    let check = |(turn, seeds): &(usize, Vec<u64>)| {
        let programs = &programs_of(seeds);
        let expected = &reference(programs, &["-O0"]).unwrap();
        let eras: Vec<_> = Era::ALL.into_iter().filter(|it| it.can_say(&programs[0])).collect();
        let pipelines = pipelines(seeds[0], 3);
        let failure = |(index, pipeline): (usize, &Vec<&str>)| {
            let transform = &|cir: &str, _| {
                try_after(cir, pipeline).unwrap_or_else(|errors| panic!("{errors}"))
            };
            // LLVM's optimiser finds out a claim that a pass has made false.
            let route = (Form::LlvmIr, if index + 1 == pipelines.len() { "-O2" } else { "-O0" });
            let trial =
                Trial { name: &format!("passes{index}"), seeds: 0..0, routes: &[], transform };
            let failure =
                trial.failure(programs, expected, eras[(index + turn) % eras.len()], route);
            failure.map(|it| format!("{pipeline:?}: {it}"))
        };
        pipelines.iter().enumerate().filter_map(failure).collect::<Vec<_>>()
    };
    let failures: Vec<_> = modules(seeds(1)).par_iter().flat_map_iter(check).collect();
    assert!(failures.is_empty(), "{} failures\n{}", failures.len(), failures.join("\n"));
}
