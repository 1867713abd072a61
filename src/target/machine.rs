//! Decides which machine a module is for, from the user's flags and the module's attributes.

use derive_setters::Setters;

use super::triple::{self, Triple};
use super::{Arch, DataLayout, Layout, Os, dlti};
use crate::ir::{AttrRef, Module};
use crate::support::diag::{Code, Diagnostic, Result, Span};

/// Overrides the target that a module states. With neither, it is x86-64 Linux.
#[derive(Clone, Debug, Default, PartialEq, Eq, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct TargetOptions {
    /// A triple, such as `aarch64-linux-gnu`.
    pub triple: Option<String>,
    /// An LLVM data layout string. It takes precedence over the triple's own.
    pub data_layout: Option<String>,
    /// Checks a module of a target that circlet does not know as if it were x86-64's. Such a module
    /// cannot be lowered, and its layouts are not its own.
    pub may_be_unknown: bool,
}

impl TargetOptions {
    /// Says what is wrong with a malformed layout, or with a triple that circlet does not know.
    /// Any triple will do when its layout is given too.
    pub fn validate(&self) -> Result<(), String> {
        self.layout().map(drop)
    }

    fn layout(&self) -> Result<Option<DataLayout>, String> {
        match (&self.data_layout, &self.triple) {
            (Some(text), _) => DataLayout::parse(text).map(Some),
            (None, Some(triple)) => {
                DataLayout::parse(&Triple::parse(triple)?.data_layout).map(Some)
            }
            (None, None) => Ok(None),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Target {
    /// `None` when only a layout was given.
    pub triple: Option<String>,
    pub arch: Arch,
    pub os: Os,
    /// How LLVM lays out its own types here.
    pub llvm: DataLayout,
    /// A flag contradicts the module, or the module says something of its target that is not
    /// honoured. That matters only to lowering, as the code has sizes built in.
    pub conflict: Option<Diagnostic>,
    /// Whether the layout is the architecture's usual one, so that its C rules hold too.
    usual_layout: bool,
}

impl Target {
    pub fn resolve(module: &Module, options: &TargetOptions) -> Result<Self> {
        let span = module.attributes().map_or(Span::default(), |(_, span)| span);
        let invalid = |message| Diagnostic::new(Code::InvalidTarget, span, message);
        let string = |key: &str| match module.attribute(key) {
            None => Ok(None),
            Some(value) => {
                value.string().map(Some).ok_or_else(|| invalid(format!("`{key}` must be a string")))
            }
        };
        let [own, llvm] = [string("cir.triple")?, string("llvm.target_triple")?];
        let [own, llvm] = [own, llvm].map(|triple| triple.filter(|triple| !triple.is_empty()));
        let triple = own.or(llvm);
        let mut unhonoured = (own.zip(llvm).filter(|(own, llvm)| machine(own) != machine(llvm)))
            .map(|_| "`llvm.target_triple` contradicts `cir.triple`".to_owned());

        let text = string("llvm.data_layout")?.filter(|text| !text.is_empty());
        let mut layout = text.map(DataLayout::parse).transpose().map_err(invalid)?;
        let has_entries =
            |spec: &AttrRef| spec.dialect_name().is_none() || spec.params().next().is_some();
        if let Some(spec) = module.attribute("dlti.dl_spec").filter(has_entries) {
            let known = triple.and_then(|triple| Triple::parse(triple).ok());
            let base = text.or(known.as_ref().map(|known| &*known.data_layout)).unwrap_or("");
            let (laid_over, lost) = dlti::overlay(base, spec).map_err(invalid)?;
            let difference = layout.as_ref().and_then(|stated| stated.difference(&laid_over));
            unhonoured = unhonoured
                .or(lost.map(|key| format!("circlet cannot honour `{key}` in `dlti.dl_spec`")))
                .or(difference
                    .map(|it| format!("`dlti.dl_spec` contradicts `llvm.data_layout` in {it}")));
            let usual = usual_layout(triple.unwrap_or(triple::DEFAULT));
            let usual = usual.filter(|usual| usual.difference(&laid_over).is_none());
            layout = layout.or(usual).or(Some(laid_over));
        }
        let target = Self::choose(triple, layout, options, span)?;
        // Types this large have the greatest alignment of their kinds.
        let limits = [target.bit_precise_int(1 << 16).align, target.vector(1 << 16).align];
        let cap = module.attribute("dlti.dl_spec").and_then(|spec| dlti::other_cap(spec, limits));
        let unhonoured = unhonoured
            .or(cap.map(|name| format!("`#{name}` in `dlti.dl_spec` is not the target's")));
        Ok(Self { conflict: target.conflict.or(unhonoured.map(invalid)), ..target })
    }

    /// Whether the module says nothing of its layout but what its triple implies.
    pub fn is_as_usual(&self) -> bool {
        self.usual_layout && self.conflict.is_none()
    }

    /// For an input that is not CIR, and may state a triple and a layout string of its own.
    pub fn from_stated(
        triple: Option<&str>,
        layout: Option<&str>,
        options: &TargetOptions,
        span: Span,
    ) -> Result<Self> {
        let layout = layout.map(DataLayout::parse).transpose();
        let layout = layout.map_err(|why| Diagnostic::new(Code::InvalidTarget, span, why))?;
        Self::choose(triple, layout, options, span)
    }

    fn choose(
        own_triple: Option<&str>,
        own_layout: Option<DataLayout>,
        options: &TargetOptions,
        span: Span,
    ) -> Result<Self> {
        let invalid = |message: String| Diagnostic::new(Code::InvalidTarget, span, message);
        let stated = options.triple.as_deref().or(own_triple);
        let usual = usual_layout(stated.unwrap_or(triple::DEFAULT));
        let upgraded = usual
            .clone()
            .filter(|usual| own_layout.as_ref().is_some_and(|own| is_older_form(own, usual)));
        let own_layout = upgraded.or(own_layout).or_else(|| usual_layout(own_triple?));
        let flag_layout = options.layout().map_err(invalid)?;
        let difference = match (&flag_layout, &own_layout) {
            (Some(asked), Some(own)) => asked.difference(own),
            _ => None,
        };
        let difference = difference.or_else(|| {
            let (asked, own) = options.triple.as_deref().zip(own_triple)?;
            (machine(asked) != machine(own)).then(|| format!("the machine: `{asked}`, not `{own}`"))
        });
        let conflict = difference.map(|difference| {
            invalid(format!("the requested target contradicts the module's own in {difference}"))
                .here("the module states its target here")
                .note("the front end has already built that target's sizes into the code")
                .with_help("leave out `--target` and `--data-layout`, or compile the source again")
        });

        let known = Triple::parse(stated.unwrap_or(triple::DEFAULT));
        let given = flag_layout.or(own_layout);
        let triple = match (&known, stated) {
            (Ok(known), Some(_)) => Some(known.normalized.clone()),
            (Err(_), Some(text)) => Some(text.to_owned()),
            (_, None) => given.is_none().then(|| triple::DEFAULT.to_owned()),
        };
        let Some(llvm) = given.or(usual.clone()) else {
            let unknown = invalid(known.err().unwrap_or_default());
            let unknown = unknown.with_help("give its layout with `--data-layout`");
            if !options.may_be_unknown {
                return Err(unknown);
            }
            let assumed = Self::choose(None, None, &TargetOptions::default(), span)?;
            return Ok(Self { conflict: Some(unknown), ..assumed });
        };
        let usual_layout = usual.as_ref().is_some_and(|usual| usual.difference(&llvm).is_none());
        // With no triple, only the default target's very string identifies a machine.
        let identified = stated.is_some() || usual.is_some_and(|usual| usual.text() == llvm.text());
        let known = known.ok().filter(|_| identified);
        let (arch, os) = known.map_or((Arch::Other, Os::Other), |known| (known.arch, known.os));
        Ok(Self { triple, arch, os, llvm, conflict, usual_layout })
    }

    pub fn data_layout(&self) -> &str {
        self.llvm.text()
    }

    pub fn pointer_bits(&self, space: u32) -> u32 {
        self.llvm.pointer_bits(space)
    }

    pub fn big_endian(&self) -> bool {
        self.llvm.big_endian()
    }

    /// Whether the triple has this word after its architecture.
    pub fn says(&self, word: &str) -> bool {
        let rest = self.triple.as_ref().and_then(|triple| triple.split_once('-'));
        rest.is_some_and(|(_, rest)| rest.contains(word))
    }

    /// Whether the triple names no operating system.
    pub fn is_bare_metal(&self) -> bool {
        let system = self.triple.as_ref().and_then(|triple| triple.split('-').nth(2));
        matches!(system, None | Some("unknown" | "none" | "elf"))
    }

    /// Whether C++ follows Microsoft's ABI rather than the Itanium one.
    pub fn is_microsoft(&self) -> bool {
        self.os == Os::Windows && !["gnu", "mingw", "cyg"].iter().any(|word| self.says(word))
    }

    /// The largest size of a type: it fits the address space, and its size in bits fits 64.
    pub fn max_size(&self) -> u64 {
        (1 << self.pointer_bits(0).min(61)) - 1
    }

    /// Whether a pointer to a virtual function is marked by the low bit of its `this` adjustment
    /// rather than of its address, as on machines where a function's address may be odd.
    pub fn marks_virtual_in_adjustment(&self) -> bool {
        matches!(self.arch, Arch::Arm | Arch::AArch64 | Arch::Wasm32 | Arch::Wasm64)
    }

    /// C's `_BitInt(bits)`, which follows a rule of its own rather than the layout string.
    pub fn bit_precise_int(&self, bits: u32) -> Layout {
        let widest = match self.arch {
            Arch::AArch64 | Arch::LoongArch64 if self.usual_layout => 16,
            _ => self.llvm.int(64).align,
        };
        Layout::padded(bits.into(), u64::from(bits).div_ceil(8).next_power_of_two().min(widest))
    }

    /// A C vector with this many bits in all. Some ABIs cap its alignment, and the layout string
    /// says so for one width at most.
    pub fn vector(&self, bits: u64) -> Layout {
        let size = bits.div_ceil(8).next_power_of_two();
        let cap = match (self.arch, self.os) {
            _ if !self.usual_layout => self.llvm.vector(size * 8).align,
            (Arch::AArch64, _) | (Arch::X86_64, Os::Darwin) => 16,
            (Arch::Arm, _) => 8,
            (_, Os::Windows) => 8192,
            _ => size,
        };
        Layout::padded(size * 8, size.min(cap))
    }
}

fn machine(triple: &str) -> Result<(Arch, Os), String> {
    Triple::parse(triple).map(|it| (it.arch, it.os))
}

fn usual_layout(triple: &str) -> Option<DataLayout> {
    DataLayout::parse(&Triple::parse(triple).ok()?.data_layout).ok()
}

/// Until LLVM 18 some targets' strings had no entry for `i128`, though clang aligned it as it does
/// now. LLVM adds the entry to such a string, and so does circlet.
fn is_older_form(own: &DataLayout, usual: &DataLayout) -> bool {
    let without = usual.text().replace("-i128:128", "");
    without != usual.text() && own.text() == without
}
