//! The names that people take for granted: upstream's usual aliases, and C's names of types.

/// What upstream's printer always defines an alias of this name as.
pub fn usual_definition(alias: &str) -> Option<String> {
    match alias {
        "!void" => return Some("!cir.void".to_owned()),
        "#true" | "#false" => return Some(format!("#cir.bool<{}> : !cir.bool", &alias[1..])),
        _ => {}
    }
    let (sign, rest) = alias.strip_prefix('!')?.split_at_checked(1)?;
    let (bits, suffix) = rest.split_once('i')?;
    let bits = bits.parse::<u16>().ok()?;
    // It names no other widths, and `!s23i` is more likely a slip.
    if bits < 8 || !bits.is_power_of_two() || !matches!(sign, "s" | "u") {
        return None;
    }
    match suffix {
        "" => Some(format!("!cir.int<{sign}, {bits}>")),
        "_bitint" => Some(format!("!cir.int<{sign}, {bits}, bitint>")),
        _ => None,
    }
}

/// The type that C or MLIR has this word for, where that is the same on every usual target.
pub fn type_called(word: &str) -> Option<&'static str> {
    Some(match word {
        "void" => "!cir.void",
        "bool" | "i1" => "!cir.bool",
        "float" | "f32" => "!cir.float",
        "double" | "f64" => "!cir.double",
        "char" | "i8" => "!cir.int<s, 8>",
        "short" | "i16" => "!cir.int<s, 16>",
        "int" | "i32" => "!cir.int<s, 32>",
        "unsigned" | "u32" => "!cir.int<u, 32>",
        "i64" => "!cir.int<s, 64>",
        "u64" => "!cir.int<u, 64>",
        _ => return None,
    })
}
