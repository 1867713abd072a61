//! The target features that change how a value is passed.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dialect::key;
use crate::ir::OpRef;
use crate::lower::Env;

/// The bytes of an x86 vector register.
pub const SSE: u64 = 16;
const AVX: u64 = 32;
pub const AVX_512: u64 = 64;

/// As `llc` 22 knows them. It treats any other name as a processor without AVX.
const AVX_PROCESSORS: &str = "alderlake arrowlake arrowlake-s arrowlake_s bdver1 bdver2 bdver3 \
    bdver4 broadwell btver2 clearwaterforest core-avx-i core-avx2 core_2nd_gen_avx \
    core_3rd_gen_avx core_4th_gen_avx core_4th_gen_avx_tsx core_5th_gen_avx core_5th_gen_avx_tsx \
    corei7-avx gracemont grandridge haswell ivybridge lunarlake meteorlake pantherlake raptorlake \
    sandybridge sierraforest skylake wildcatlake x86-64-v3 znver1 znver2 znver3";
const AVX_512_PROCESSORS: &str = "cannonlake cascadelake cooperlake diamondrapids emeraldrapids \
    graniterapids graniterapids-d graniterapids_d icelake-client icelake-server icelake_client \
    icelake_server knl knm mic_avx512 novalake rocketlake sapphirerapids skx skylake-avx512 \
    skylake_avx512 tigerlake x86-64-v4 znver4 znver5";

fn features(function: OpRef<'_>) -> impl DoubleEndedIterator<Item = &str> {
    function.get(key::TARGET_FEATURES).into_iter().flat_map(|list| list.split(','))
}

/// The widest register that a function's processor and features give it, if it states either.
fn stated_width(function: OpRef) -> Option<u64> {
    let processor = function.get(key::TARGET_CPU);
    processor.or(function.get(key::TARGET_FEATURES))?;
    let is_among = |names: &str| names.split(' ').any(|name| Some(name) == processor);
    let start = match () {
        _ if is_among(AVX_512_PROCESSORS) => AVX_512,
        _ if is_among(AVX_PROCESSORS) => AVX,
        _ => SSE,
    };
    // Adding a feature adds those that it needs, and removing one removes those that need it.
    Some(features(function).fold(start, |width, feature| match feature {
        "-sse" | "-sse2" | "-sse3" | "-ssse3" | "-sse4.1" | "-sse4.2" | "-avx" => SSE,
        "-avx2" | "-f16c" | "-fma" | "-avx512f" => width.min(AVX),
        "+amx-avx512" => AVX_512,
        _ if feature.starts_with("+avx512") || feature.starts_with("+avx10") => AVX_512,
        "+f16c" | "+fma" | "+fma4" | "+xop" | "+vaes" | "+vpclmulqdq" | "+sha512" | "+sm3"
        | "+sm4" => width.max(AVX),
        _ if feature.starts_with("+avx") => width.max(AVX),
        _ => width,
    }))
}

/// The widest x86 vector register of a function. `None` for a declaration that does not say.
pub fn vector_width(env: &Env, function: OpRef) -> Option<u64> {
    let aliasee = function.get(key::ALIASEE).and_then(|name| env.symbols.get(name));
    let function = aliasee.copied().unwrap_or(function);
    stated_width(function).or((!function.region("body").is_empty()).then_some(SSE))
}

/// The width that the module was compiled for. A `target` attribute only adds to it.
pub fn common_vector_width(env: &Env) -> Option<u64> {
    let least = || env.symbols.values().filter_map(|it| stated_width(*it)).min();
    *env.abi.vector_width.get_or_init(least)
}

/// Whether the module was compiled with a feature, if any function says. A `target` attribute only
/// adds features, so one function that turns it off decides.
pub fn of_module(env: &Env, feature: &str) -> Option<bool> {
    let survey = || {
        let (mut all, mut lists) = (FxHashMap::default(), FxHashSet::default());
        for function in env.symbols.values().filter(|it| lists.insert(it.get(key::TARGET_FEATURES)))
        {
            let signed = features(*function).filter_map(|it| it.split_at_checked(1));
            let last: FxHashMap<_, _> = signed.map(|(sign, name)| (name, sign == "+")).collect();
            for (name, is_on) in last {
                *all.entry(name.to_owned()).or_insert(true) &= is_on;
            }
        }
        all
    };
    env.abi.features.get_or_init(survey).get(feature).copied()
}

/// Whether an AArch64 function has no floating-point registers.
pub fn lacks_float_registers(function: OpRef) -> bool {
    features(function).rfind(|it| it.ends_with("fp-armv8")) == Some("-fp-armv8")
}
