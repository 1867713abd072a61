//! The target triples that circlet knows, and clang's data layout string for each.

/// A processor family. Byte order is the data layout's business.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arch {
    X86_64,
    X86,
    AArch64,
    Arm,
    RiscV64,
    RiscV32,
    Wasm32,
    Wasm64,
    PowerPc64,
    PowerPc,
    SystemZ,
    LoongArch64,
    /// Known only by its data layout.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Os {
    Linux,
    /// macOS and its relatives.
    Darwin,
    Windows,
    /// A BSD, WASI, bare metal and the like.
    Other,
}

/// A triple that circlet knows.
#[derive(Clone, Debug)]
pub struct Triple {
    /// With the vendor that the short spellings leave out.
    pub normalized: String,
    pub arch: Arch,
    pub os: Os,
    pub data_layout: String,
}

pub const DEFAULT: &str = "x86_64-unknown-linux-gnu";

const ARCHES: &str = "x86_64, i386, aarch64, aarch64_be, arm64, armv7, armeb, riscv32, riscv64, \
                      wasm32, wasm64, powerpc, powerpc64, powerpc64le, s390x and loongarch64";

/// A version may follow each name.
const SYSTEMS: &[(Os, &[&str])] = &[
    (Os::Linux, &["linux"]),
    (Os::Darwin, &["darwin", "macos", "macosx", "ios", "tvos"]),
    (Os::Windows, &["windows", "win", "mingw", "cygwin"]),
    (Os::Other, &["freebsd", "netbsd", "openbsd", "fuchsia", "wasi", "wasip", "emscripten"]),
    (Os::Other, &["none", "elf", "eabi", "eabihf"]),
];

impl Triple {
    pub fn parse(text: &str) -> Result<Self, String> {
        let unknown = |why: &str| format!("unknown target `{}`: {why}", text.escape_debug());
        let mut parts: Vec<&str> = text.split('-').collect();
        if !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)) {
            return Err(unknown(&format!("a triple looks like `{DEFAULT}`")));
        }
        let (arch, big_endian) = arch_of(parts[0])
            .ok_or_else(|| unknown(&format!("the known architectures are {ARCHES}")))?;
        if parts.get(1).is_some_and(|second| os_of(second).is_some()) {
            parts.insert(1, "unknown");
        }
        // LLVM reads the environment, which decides the calling convention, only from a fourth part.
        match parts[..] {
            [_, _, "eabi" | "eabihf"] => parts.insert(2, "unknown"),
            [arch, vendor, "mingw32"] => parts = vec![arch, vendor, "windows", "gnu"],
            [arch, vendor, "cygwin"] => parts = vec![arch, vendor, "windows", "cygnus"],
            _ => {}
        }
        let os = match parts.get(2) {
            None | Some(&"unknown") if parts.get(1).is_none_or(|it| *it == "unknown") => Os::Other,
            Some(&"unknown") => Os::Other,
            system => system.and_then(|name| os_of(name)).ok_or_else(|| {
                unknown("expected a system such as linux, macos, windows, freebsd, wasi or none")
            })?,
        };
        let says = |word: &str| parts.iter().skip(2).any(|part| part.contains(word));
        let fields = layout_fields(arch, os, big_endian, says)
            .ok_or_else(|| unknown("circlet has no data layout for this combination"))?;
        let data_layout = format!("{}-{fields}", if big_endian { 'E' } else { 'e' });
        Ok(Self { normalized: parts.join("-"), arch, os, data_layout })
    }
}

/// The architecture and whether it is big-endian.
fn arch_of(name: &str) -> Option<(Arch, bool)> {
    Some(match name {
        "x86_64" | "amd64" | "x86_64h" => (Arch::X86_64, false),
        "i386" | "i486" | "i586" | "i686" => (Arch::X86, false),
        "aarch64" | "arm64" | "arm64e" => (Arch::AArch64, false),
        "aarch64_be" => (Arch::AArch64, true),
        "riscv64" => (Arch::RiscV64, false),
        "riscv32" => (Arch::RiscV32, false),
        "wasm32" => (Arch::Wasm32, false),
        "wasm64" => (Arch::Wasm64, false),
        "powerpc64" | "ppc64" => (Arch::PowerPc64, true),
        "powerpc64le" | "ppc64le" => (Arch::PowerPc64, false),
        "powerpc" | "ppc" => (Arch::PowerPc, true),
        "s390x" | "systemz" => (Arch::SystemZ, true),
        "loongarch64" => (Arch::LoongArch64, false),
        _ => {
            let rest = name.strip_prefix("arm").or(name.strip_prefix("thumb"))?;
            let version = rest.strip_prefix("eb").or(rest.strip_suffix("eb")).unwrap_or(rest);
            if !matches!(version.as_bytes(), [] | [b'v', b'4'..=b'9', ..]) {
                return None;
            }
            (Arch::Arm, version != rest)
        }
    })
}

fn os_of(part: &str) -> Option<Os> {
    let name = part.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
    SYSTEMS.iter().find(|(_, names)| names.contains(&name)).map(|(os, _)| *os)
}

/// All of clang 22's string but the byte order. `says` searches the system and environment.
fn layout_fields(arch: Arch, os: Os, big: bool, says: impl Fn(&str) -> bool) -> Option<String> {
    const MIXED_POINTERS: &str = "p270:32:32-p271:32:32-p272:64:64";
    let elf = matches!(os, Os::Linux | Os::Other);
    if says("ilp32") || (big && !elf) {
        return None;
    }
    Some(match arch {
        Arch::X86_64 => {
            let start = match os {
                Os::Darwin => "m:o",
                Os::Windows => "m:w",
                _ if says("x32") => "m:e-p:32:32",
                _ => "m:e",
            };
            format!("{start}-{MIXED_POINTERS}-i64:64-i128:128-f80:128-n8:16:32:64-S128")
        }
        Arch::X86 if os == Os::Windows => {
            let f80 = if says("gnu") || says("mingw") || says("cyg") { 32 } else { 128 };
            format!("m:x-p:32:32-{MIXED_POINTERS}-i64:64-i128:128-f80:{f80}-n8:16:32-a:0:32-S32")
        }
        Arch::AArch64 => {
            let (mangling, narrow) = match os {
                Os::Darwin => ('o', ""),
                Os::Windows => ('w', "p:64:64-i32:32-"),
                _ => ('e', "i8:8:32-i16:16:32-"),
            };
            format!("m:{mangling}-{MIXED_POINTERS}-{narrow}i64:64-i128:128-n32:64-S128-Fn32")
        }
        _ if !elf => return None,
        Arch::X86 => {
            format!("m:e-p:32:32-{MIXED_POINTERS}-i128:128-f64:32:64-f80:32-n8:16:32-S128")
        }
        // NetBSD defaults to the older APCS, where nothing is aligned past four bytes.
        Arch::Arm if says("netbsd") && !says("eabi") => return None,
        Arch::Arm => "m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64".into(),
        Arch::RiscV64 | Arch::LoongArch64 => "m:e-p:64:64-i64:64-i128:128-n32:64-S128".into(),
        Arch::RiscV32 => "m:e-p:32:32-i64:64-n32-S128".into(),
        Arch::Wasm32 | Arch::Wasm64 => {
            let bits = if arch == Arch::Wasm32 { 32 } else { 64 };
            let f128 = if says("emscripten") { "f128:64-" } else { "" };
            format!(
                "m:e-p:{bits}:{bits}-p10:8:8-p20:8:8-i64:64-i128:128-{f128}n32:64-S128-ni:1:10:20"
            )
        }
        Arch::PowerPc64 if os == Os::Linux => {
            let functions = if big && !says("musl") { "Fi64" } else { "Fn32" };
            format!("m:e-{functions}-i64:64-i128:128-n32:64-S128-v256:256:256-v512:512:512")
        }
        Arch::PowerPc => "m:e-p:32:32-Fn32-i64:64-n32".into(),
        Arch::SystemZ => "m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64".into(),
        Arch::PowerPc64 | Arch::Other => return None,
    })
}
