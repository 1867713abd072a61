//! Reads a declaration from LLVM IR, in a form that can be compared.

/// A result, and the parameters.
pub type Declaration = (Vec<String>, Vec<String>);

/// The result and parameters of a declared function, without what has no bearing on the call. A
/// struct result becomes its scalars, which is how LLVM returns it.
pub fn declaration(ir: &str, name: &str) -> Declaration {
    let line = ir.lines().filter_map(|line| line.strip_prefix("declare "));
    let (result, rest) = line.filter_map(|it| it.split_once(&format!(" @{name}("))).next().unwrap();
    // An integer that fills its registers has nothing to extend.
    let plain = |text: &str| {
        let is_full = text.split(' ').any(|word| matches!(word, "i64" | "i128"));
        let is_idle = |word: &&str| {
            matches!(*word, "dso_local" | "noundef") || is_full && word.ends_with("ext")
        };
        text.split(' ').filter(|word| !is_idle(word)).collect::<Vec<_>>().join(" ")
    };
    let params = split_list(&rest[..rest.rfind(')').unwrap()]).into_iter().map(|param| {
        let param = plain(param);
        let align = || param.rsplit_once("align ").unwrap().1;
        match param.split_once(" alignstack").unwrap_or((&param, "")) {
            _ if param.contains("sret(") => format!("sret {}", align()),
            _ if param.contains("byval(") => format!("byval {}", align()),
            _ if param.starts_with("ptr") => "ptr".into(),
            // These parts stay together, whatever the type that holds them is called.
            (ty, align) if ty.starts_with(['%', '{', '[']) => {
                format!("{{{}}}{align}", scalars(ir, ty).join(" "))
            }
            _ => param.clone(),
        }
    });
    (scalars(ir, &plain(result)), params.collect())
}

pub fn scalars(ir: &str, ty: &str) -> Vec<String> {
    let inner = ty.trim_matches(['<', '>']);
    let counted = inner.trim_start_matches('[').split_once(" x ");
    match (ty.as_bytes()[0], counted) {
        (b'%', _) => {
            let body = ir.lines().find_map(|line| line.strip_prefix(&format!("{ty} = type ")));
            scalars(ir, body.unwrap())
        }
        _ if inner.starts_with('{') => {
            split_list(&inner[1..inner.len() - 1]).iter().flat_map(|it| scalars(ir, it)).collect()
        }
        (b'[', Some((count, element))) => {
            let element = scalars(ir, &element[..element.len() - 1]);
            (0..count.parse().unwrap()).flat_map(|_| element.clone()).collect()
        }
        // Any vector of one size takes the same register.
        (b'<', Some((count, lane))) => {
            let named = [("half", 16), ("bfloat", 16), ("float", 32), ("double", 64)]
                .into_iter()
                .find(|it| it.0 == lane);
            let bits: u32 = named.map_or_else(|| lane[1..].parse().unwrap(), |it| it.1);
            vec![format!("vector {}", count.parse::<u32>().unwrap().next_power_of_two() * bits)]
        }
        _ => vec![ty.into()],
    }
}

/// Splits at the commas that no bracket encloses.
fn split_list(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let parts = text.split(|it| {
        depth += i32::from("([{<".contains(it)) - i32::from(")]}>".contains(it));
        it == ',' && depth == 0
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).collect()
}
