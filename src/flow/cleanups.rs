//! Routes each jump through the cleanups that it leaves.

use std::mem::{replace, take};

use super::emitter::Emitter;
use super::state::{Cleanup, Destination, Jump};
use crate::support::diag::{Code, Diagnostic, Result};

/// A cleanup is built twice, for leaving and for unwinding, so each one inside another's cleanup
/// region doubles the code.
const MOST_NESTED_CLEANUPS: usize = 6;

pub trait Cleanups<'m>: Emitter<'m> {
    /// `block`, as a place to jump to from inside the current op.
    fn destination(&mut self, block: Self::Block) -> Destination<Self::Target> {
        Destination { target: block.into(), cleanups: self.flow().cleanups.len() }
    }

    /// Whether a jump there would run a cleanup on its way.
    fn leaves_cleanups(&mut self, destination: Destination<Self::Target>) -> bool {
        destination.cleanups < self.flow().cleanups.len()
    }

    fn jump(&mut self, destination: Destination<Self::Target>) {
        if !self.leaves_cleanups(destination) {
            return self.arrive(destination.target);
        }
        if !self.is_open() {
            return;
        }
        let mut cleanup = self.flow().cleanups.pop().expect("more than none");
        let entry = *cleanup.entry.get_or_insert_with(|| self.new_block());
        let exit = cleanup.exits.insert_full(destination).0;
        match Self::FOLLOWS_UPSTREAM {
            true => cleanup.jumps.push(Jump { op: *self.current_op(), from: self.suspend(), exit }),
            false => self.enter_cleanup(entry, Some(1 + exit)),
        }
        self.flow().cleanups.push(cleanup);
    }

    /// Jumps to `target`, which stands where the label does.
    fn goto(&mut self, label: &str, target: Self::Target) -> Result<()> {
        let cleanups = cleanups_at(self, label)?;
        self.jump(Destination { target, cleanups });
        Ok(())
    }

    /// Requires that a label may stand here, where code is built only once.
    fn allow_label(&mut self) -> Result<()> {
        match self.flow().cleanup_depth {
            0 => Ok(()),
            _ => Err(self.refuse("it stands in a cleanup region")),
        }
    }

    /// Requires that a jump by address from here runs no cleanup, wherever it goes.
    fn allow_computed_jump(&mut self) -> Result<()> {
        let addressed = &self.flow().labels.addressed;
        for name in [addressed.first().copied(), addressed.last().copied()].into_iter().flatten() {
            if cleanups_at(self, name)? < self.flow().cleanups.len() {
                let name = name.escape_debug();
                return Err(self.refuse(format!("a jump to \"{name}\" would skip a cleanup")));
            }
        }
        Ok(())
    }

    /// Runs every pending cleanup, and then `build`'s code, which must leave the function.
    fn after_cleanups(&mut self, build: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let block = self.new_block();
        self.jump(Destination::outermost(block.into()));
        self.start(block);
        let pending = take(&mut self.flow().cleanups);
        build(self).map(|()| self.flow().cleanups = pending)
    }

    /// Runs `cleanup` however `build`'s code is left, short of unwinding. All the ways out share
    /// one copy of it, and a switch then sends each on its way.
    fn with_cleanup(
        &mut self,
        cleanup: impl FnOnce(&mut Self) -> Result<()>,
        build: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let has_labels = !self.flow().labels.places.is_empty();
        let extent = has_labels.then(|| self.current_op().extent());
        let (exits, jumps) = Default::default();
        self.flow().cleanups.push(Cleanup { extent, entry: None, exits, jumps });
        build(self)?;
        let Cleanup { entry, exits, jumps, .. } = self.flow().cleanups.pop().expect("pushed above");
        let Some(entry) = entry else {
            self.seam();
            as_cleanup(self, cleanup)?;
            self.seam();
            return Ok(());
        };

        // The end of the scope is the way out with the number 0.
        let falls_through = self.is_open();
        let has_choice = falls_through || exits.len() > 1;
        let first = usize::from(falls_through || !Self::FOLLOWS_UPSTREAM);
        if falls_through {
            self.enter_cleanup(entry, Some(0));
        }
        for Jump { op, from, exit } in jumps {
            let outer = replace(self.current_op(), op);
            self.within(from, |out| out.enter_cleanup(entry, has_choice.then_some(first + exit)));
            *self.current_op() = outer;
        }
        self.start(entry);
        as_cleanup(self, cleanup)?;
        self.seam();
        match has_choice {
            true => choose_exit(self, entry, falls_through, (first..).zip(exits)),
            false => self.jump(exits[0]),
        }
        Ok(())
    }
}

impl<'m, E: Emitter<'m>> Cleanups<'m> for E {}

/// Ends a cleanup that has several ways out.
fn choose_exit<'m, E: Emitter<'m>>(
    out: &mut E,
    entry: E::Block,
    falls_through: bool,
    exits: impl Iterator<Item = (usize, Destination<E::Target>)>,
) {
    let onward = (E::FOLLOWS_UPSTREAM && falls_through).then(|| out.aside(|_| {}));
    let mut cases = Vec::from_iter(onward.map(|block| (0.into(), block)));
    cases.extend(exits.map(|(way, exit)| (way.into(), out.aside(|out| out.jump(exit)))));
    let after = out.new_join();
    onward.into_iter().for_each(|block| out.within(block, |out| out.br(after, &[])));
    let default = match falls_through {
        _ if E::FOLLOWS_UPSTREAM => out.aside(E::unreachable),
        true => after,
        false => cases.pop().expect("there are several").1,
    };
    let way = out.way_out(entry);
    out.switch(way, cases, default);
    out.start(after);
}

/// How many of the pending cleanups are also pending at a label.
fn cleanups_at<'m>(out: &mut impl Emitter<'m>, label: &str) -> Result<usize> {
    let Some(&position) = out.flow().labels.places.get(label) else {
        return Err(out.refuse(format!("the function has no label \"{}\"", label.escape_debug())));
    };
    let cleanups = &out.flow().cleanups;
    Ok(cleanups.partition_point(|it| it.extent.as_ref().is_some_and(|it| it.contains(&position))))
}

/// Builds the code of a cleanup.
pub fn as_cleanup<'m, E: Emitter<'m>>(
    out: &mut E,
    build: impl FnOnce(&mut E) -> Result<()>,
) -> Result<()> {
    if out.flow().cleanup_depth == MOST_NESTED_CLEANUPS {
        let message = format!("cleanup regions are nested more than {MOST_NESTED_CLEANUPS} deep");
        return Err(Diagnostic::new(Code::TooDeep, out.current_op().span(), message));
    }
    out.flow().cleanup_depth += 1;
    build(out)?;
    out.flow().cleanup_depth -= 1;
    Ok(())
}
