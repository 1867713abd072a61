//! Named points in upstream's history. They differ in spelling alone, so only text knows of them.

/// A point in ClangIR's history, and so a way of spelling it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Era {
    /// The incubator in mid-2023.
    Year2023,
    /// The incubator in late 2024.
    Year2024,
    /// The last incubator, llvm/clangir.
    Incubator,
    /// The LLVM 22 release.
    Llvm22,
    /// llvm-project in June 2026.
    June2026,
    /// llvm-project's newest merged definitions.
    Latest,
}

impl Era {
    /// Every era, oldest first.
    pub const ALL: [Self; 6] = [
        Self::Year2023,
        Self::Year2024,
        Self::Incubator,
        Self::Llvm22,
        Self::June2026,
        Self::Latest,
    ];

    /// Its short name, such as `llvm-22`.
    pub fn name(self) -> &'static str {
        ["2023", "2024", "incubator", "llvm-22", "2026-06", "latest"][self as usize]
    }
}

/// A set of eras.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Eras(u8);

impl Eras {
    pub const ALL: Self = Self::since(Era::Year2023);
    pub const NONE: Self = Self(0);
    /// The incubator, at any time.
    pub const INCUBATOR: Self = Self::until(Era::Incubator);
    pub const JUNE: Self = Self::only(Era::June2026);
    pub const LATEST: Self = Self::only(Era::Latest);
    pub const SINCE_JUNE: Self = Self::since(Era::June2026);
    /// What upstream took over from the incubator only after LLVM 22.
    pub const NOT_22: Self = Self::INCUBATOR.or(Self::SINCE_JUNE);

    pub const fn only(era: Era) -> Self {
        Self(1 << era as u8)
    }

    pub const fn since(era: Era) -> Self {
        Self((1 << Era::ALL.len()) - (1 << era as u8))
    }

    pub const fn until(era: Era) -> Self {
        Self((2 << era as u8) - 1)
    }

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn has(self, era: Era) -> bool {
        self.0 & 1 << era as u8 != 0
    }
}

/// How many ops of a module are spelt in a way that each set of eras has.
#[derive(Clone, Debug)]
pub struct EraVotes([u32; 1 << Era::ALL.len()]);

impl Default for EraVotes {
    fn default() -> Self {
        Self([0; _])
    }
}

impl EraVotes {
    pub fn add(&mut self, eras: Eras) {
        self.0[usize::from(eras.0)] += 1;
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own += other);
    }

    /// How many of the ops an era could have written.
    pub fn of(&self, era: Era) -> u64 {
        let sets = (0..).map(Eras).zip(self.0);
        sets.filter(|(eras, _)| eras.has(era)).map(|(_, count)| u64::from(count)).sum()
    }

    /// The eras that could have written every op.
    pub fn unanimous(&self) -> Eras {
        let voted = (0..).map(Eras).zip(self.0).filter(|(_, count)| *count > 0);
        voted.fold(Eras::ALL, |all, (eras, _)| all.and(eras))
    }

    /// Among the `possible` eras, the newest of those that could have written the most ops.
    pub fn winner(&self, possible: Eras) -> Era {
        Era::ALL
            .into_iter()
            .filter(|era| possible.has(*era))
            .max_by_key(|era| self.of(*era))
            .expect("there are eras")
    }
}
