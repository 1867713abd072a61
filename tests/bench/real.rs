//! Makes one large input of a folder of real modules, which are a few megabytes at most.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use indexmap::IndexSet;
use regex_lite::{Captures, Regex};

/// About `megabytes` of the modules that lower, spread evenly over the folder. A small folder's
/// modules are taken several times.
pub fn sample(folder: &Path, megabytes: usize) -> Vec<String> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let files: Vec<_> = entries
        .filter(|it| it.path().extension().is_some_and(|it| it == "cir" || it == "mlir"))
        .collect();
    let bytes: u64 = files.iter().map(|file| file.metadata().unwrap().len()).sum();
    let step = (bytes as usize / (megabytes * 1_000_000)).max(1);
    let texts = files.iter().step_by(step).map(|file| fs::read_to_string(file.path()).unwrap());
    let lowers = |text: &String| {
        let verified = circlet::check(text, &Default::default());
        verified.and_then(|it| circlet::lower(&it, &Default::default())).is_ok()
    };
    let modules: Vec<_> = texts.filter(lowers).collect();
    let bytes: usize = modules.iter().map(String::len).sum();
    assert!(bytes > 0, "{} holds no CIR that lowers", folder.display());
    vec![modules; (megabytes * 1_000_000 / bytes).max(1)].concat()
}

/// One module that holds all of clang's `modules`. Each keeps symbols, records, aliases and
/// locations of its own, so nothing is shared that a real module of that size would not share.
pub fn merge(modules: &[String]) -> String {
    const LAYOUTS: &str = "cir.record_layouts = {";
    let (mut aliases, mut items, mut locations) = (IndexSet::new(), String::new(), String::new());
    let (mut header, mut layouts, mut first_location) = (None, Vec::new(), 0);
    for (number, text) in modules.iter().enumerate() {
        let text = renamed(text, number, &mut first_location);
        let (above, rest) = text.split_once("\nmodule ").expect("a module as clang writes it");
        let (attributes, rest) = rest.split_once('\n').unwrap();
        let (body, below) = rest.rsplit_once("\n}").unwrap_or(("", rest));
        aliases.extend(above.lines().map(|line| format!("{line}\n")));
        items.extend([body, "\n"]);
        locations.extend(below.lines().skip(1).flat_map(|line| [line, "\n"]));

        let (before, own) = attributes.split_once(LAYOUTS).unwrap_or((attributes, ""));
        let (own, after) = own.split_once(">}").unwrap_or_default();
        layouts.extend((!own.is_empty()).then(|| renamed_keys(own, number) + ">"));
        if header.is_none() || !own.is_empty() {
            header = Some((before.to_owned(), after.to_owned()));
        }
    }
    let (before, after) = header.expect("there is a module");
    let layouts =
        if layouts.is_empty() { "".into() } else { format!("{LAYOUTS}{}}}", layouts.join(", ")) };
    let aliases: String = aliases.into_iter().collect();
    format!("{aliases}module {before}{layouts}{after}\n{items}}}\n{locations}")
}

fn renamed(text: &str, number: usize, first_location: &mut usize) -> String {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let quoted = r#"(@|!cir\.(?:struct|record|union)<(?:\w+ )?)"([^"]*)""#;
        let shared = r#""(?:[^"\\]|\\.)*"|[!#](?:\w+\.|(?:[su]\d+i|void|true|false|cir)\b)"#;
        Regex::new(&format!(r"{quoted}|#loc(\d*)\b|{shared}|([@!#][\w.$]+)")).unwrap()
    });
    let first = *first_location;
    let rename = |found: &Captures| match (found.get(2), found.get(3), found.get(4)) {
        (Some(name), ..) => format!("{}\"{}_{number}\"", &found[1], name.as_str()),
        (_, Some(digits), _) => {
            let location = first + digits.as_str().parse().unwrap_or(0);
            *first_location = (*first_location).max(location + 1);
            format!("#loc{}", location + 1)
        }
        (.., Some(name)) => format!("{}_{number}", name.as_str()),
        _ => found[0].to_owned(),
    };
    NAME.replace_all(text, rename).into_owned()
}

fn renamed_keys(layouts: &str, number: usize) -> String {
    static KEY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?:"([^"]*)"|([\w.$]+))( = #cir\.record_layout)"#).unwrap());
    KEY.replace_all(layouts, format!("\"${{1}}${{2}}_{number}\"$3")).into_owned()
}
