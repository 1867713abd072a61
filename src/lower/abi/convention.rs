//! Which calling convention a target has.

use crate::target::{Arch, Os, Target};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Convention {
    /// That of x86-64 outside Windows.
    SystemV,
    Win64,
    /// System V's for 32-bit x86.
    I386,
    Aapcs64,
    /// Apple's variant of AAPCS64.
    Apple,
    /// That of 32-bit ARM.
    Aapcs,
    RiscV64,
    Wasm32,
    /// Any other, of which only scalars are implemented.
    Portable,
}

impl Convention {
    pub fn of(target: &Target) -> Self {
        match (target.arch, target.os, target.pointer_bits(0)) {
            (Arch::X86_64, Os::Windows, 64) => Self::Win64,
            (_, Os::Windows, _) => Self::Portable,
            (Arch::X86_64, _, 64) => Self::SystemV,
            (Arch::X86, _, 32) => Self::I386,
            (Arch::AArch64, Os::Darwin, 64) => Self::Apple,
            (Arch::AArch64, _, 64) => Self::Aapcs64,
            (Arch::Arm, _, 32) => Self::Aapcs,
            (Arch::RiscV64, _, 64) => Self::RiscV64,
            (Arch::Wasm32, _, 32) => Self::Wasm32,
            _ => Self::Portable,
        }
    }

    /// The least alignment that may move an argument.
    pub fn moving_alignment(self) -> u64 {
        if self == Self::Aapcs { 8 } else { 16 }
    }

    /// Whether it asks how bit-fields were declared, and not only which bytes they fill.
    pub fn reads_bit_fields(self) -> bool {
        matches!(self, Self::Aapcs | Self::RiscV64 | Self::Wasm32 | Self::I386)
    }
}
