//! What must hold for any text at all. The fuzzer and the mutation tests share it.

use std::collections::{BTreeMap, VecDeque};

use circlet::{
    Diagnostics, Emit, Era, LayoutFormat, LayoutOptions, LowerOptions, MessageFormat, Module,
    NamedPass, PassManager, PrintOptions, Renderer, Source, TargetOptions, TbaaMode, ToEra,
    Verified,
};

/// Puts `text` through every phase, and panics if one of them does or if they disagree.
pub fn exercise(text: &str) {
    let verified = match circlet::check(text, &TargetOptions::default()) {
        Ok(verified) => verified,
        Err(diagnostics) => return explain(text, &diagnostics),
    };
    let lowering = lower(text, &verified, Emit::LlvmIr, false);
    lower(text, &verified, Emit::LlvmIr, true);
    lower(text, &verified, Emit::Dialect, true);
    report(&verified);

    for (self_refs, generic) in [(false, false), (true, false), (false, true)] {
        let options = PrintOptions::default().with_self_refs(self_refs).with_generic(generic);
        let printed = circlet::print(verified.module(), &options).to_string();
        if !self_refs && !generic {
            assert_eq!(visible(&printed), visible(text), "more than white space changed");
        }
        let again = circlet::check(&printed, &TargetOptions::default())
            .unwrap_or_else(|errors| panic!("{options:?} is not read back: {errors}\n{printed}"));
        assert_same(verified.module(), again.module(), &format!("{options:?}"));
        let reprinted = circlet::print(again.module(), &options).to_string();
        assert_eq!(reprinted, printed, "{options:?} is no fixed point");
        let relowered = lower(&printed, &again, Emit::LlvmIr, false);
        let [before, after] = [&lowering, &relowered].map(|it| it.as_deref().map(comparable));
        assert_eq!(after, before, "{options:?} changed the meaning");
    }

    let inlined = circlet::inline(&verified).unwrap().to_string();
    let again = circlet::check(&inlined, &TargetOptions::default())
        .unwrap_or_else(|errors| panic!("inlining broke the module: {errors}\n{inlined}"));
    let relowered = lower(&inlined, &again, Emit::LlvmIr, false);
    assert!(relowered.is_some() || lowering.is_none(), "the inlined module is refused\n{inlined}");

    // The text chooses, so that a finding can be repeated.
    let mut choices =
        text.bytes().fold(0usize, |sum, it| sum.wrapping_mul(31).wrapping_add(it.into()));
    let mut choose = |count: usize| {
        let choice = choices % count;
        choices /= count;
        choice
    };
    let some = [(); 4].map(|()| &NamedPass::ALL[choose(NamedPass::ALL.len())]);
    for passes in [NamedPass::ALL.iter().collect(), some.to_vec()] {
        let mut manager = PassManager::new();
        passes.iter().for_each(|pass| pass.add_to(&mut manager));
        let names: Vec<_> = passes.iter().map(|pass| pass.names[0]).collect();
        transform(text, &verified, &mut manager, &format!("{names:?}"));
    }
    let era = [Era::Incubator, Era::Llvm22, Era::June2026, Era::Latest][choose(4)];
    transform(text, &verified, PassManager::new().add(ToEra::new(era)), &format!("{era:?}"));
}

/// Passes either say why they refuse, or leave a module that is valid in both printed forms.
fn transform(text: &str, verified: &Verified, passes: &mut PassManager<'_>, what: &str) {
    let module = match passes.run_unverified(verified.clone()) {
        Ok((module, _)) => module,
        Err(errors) => return explain(text, &errors),
    };
    for canonical in [false, true] {
        let printed = circlet::print(&module, &PrintOptions::default().with_canonical(canonical));
        let printed = printed.to_string();
        let again = circlet::check(&printed, &TargetOptions::default())
            .unwrap_or_else(|errors| panic!("{what} broke the module: {errors}\n{printed}"));
        if canonical {
            lower(&printed, &again, Emit::LlvmIr, false);
        }
    }
}

/// Panics at the first pair of ops that differ in meaning.
pub fn assert_same(a: &Module, b: &Module, what: &str) {
    if let Some(ops) = a.first_difference(b) {
        panic!("{what} changed the meaning of {ops:#?}");
    }
}

fn lower(text: &str, verified: &Verified, emit: Emit, debug_info: bool) -> Option<String> {
    let file_name = "input.cir".to_owned();
    let tbaa = if debug_info { TbaaMode::Derive } else { TbaaMode::Auto };
    let options = LowerOptions::default()
        .with_emit(emit)
        .with_tbaa(tbaa)
        .with_locations(debug_info)
        .with_debug_info(debug_info)
        .with_file_name(file_name);
    let lowered = circlet::lower(verified, &options);
    lowered.map(|it| it.to_string()).map_err(|errors| explain(text, &errors)).ok()
}

/// The reports keep each row on its line, whatever the names hold.
fn report(verified: &Verified) {
    let accesses = circlet::accesses(verified);
    let functions = accesses.accesses.chunk_by(|a, b| a.function == b.function).count();
    assert_eq!(accesses.to_string().lines().count(), functions + accesses.accesses.len());
    for format in [LayoutFormat::Text, LayoutFormat::Dot] {
        let shown = circlet::layout(verified, &LayoutOptions::default().with_format(format))
            .unwrap()
            .to_string();
        assert!(!shown.contains(|it: char| it.is_control() && it != '\n'), "{shown:?}");
    }
}

/// A refusal has an error that points into the text and is safe to show.
fn explain(text: &str, diagnostics: &Diagnostics) {
    assert!(diagnostics.has_errors());
    let source = Source::new("input.cir", text);
    for diagnostic in diagnostics.iter().take(3) {
        for label in std::iter::once(&diagnostic.primary).chain(&diagnostic.related) {
            assert!(text.get(label.span.range()).is_some(), "a stray span in {diagnostic:?}");
        }
        let renderer = Renderer::default().with_format(MessageFormat::Human).with_width(Some(80));
        let shown = renderer.render(&source, diagnostic);
        assert!(!shown.contains(|it: char| it.is_control() && it != '\n'), "{shown:?}");
    }
}

fn visible(text: &str) -> String {
    let mut all: Vec<_> =
        text.chars().filter(|it| !it.is_whitespace() && *it != '\u{FEFF}').collect();
    // A comment in the middle of an op moves to its end.
    if text.contains("//") {
        all.sort_unstable();
    }
    all.into_iter().collect()
}

/// LLVM IR without the two things that a respelling of the input may change: the order in which
/// struct types are defined, and the numbers of metadata nodes. All else stays, in its order.
pub fn comparable(ir: &str) -> String {
    let (mut types, mut nodes, mut rest) = (Vec::new(), BTreeMap::new(), Vec::new());
    let mut entry = String::new();
    for line in ir.split_inclusive('\n') {
        // A comment belongs to the line below it.
        entry += line;
        let node = line.strip_prefix('!').and_then(|it| it.split_once(" = "));
        if let Some((number, body)) = node.filter(|it| it.0.parse::<u32>().is_ok()) {
            nodes.insert(number, body);
            entry.truncate(entry.len() - line.len());
        } else if line.starts_with('%') {
            types.push(std::mem::take(&mut entry));
        } else if !line.starts_with(';') {
            rest.push(std::mem::take(&mut entry));
        }
    }
    types.sort_unstable();

    // Nodes are numbered, and written, in the order of their first use.
    let mut pending: VecDeque<&str> = rest.iter().chain([&entry]).map(String::as_str).collect();
    let (mut numbers, mut text) = (BTreeMap::new(), types.concat());
    while let Some(line) = pending.pop_front().or_else(|| Some(nodes.pop_first()?.1)) {
        let mut in_string = false;
        for piece in line.split_inclusive(['!', '"']) {
            let digits = piece.bytes().take_while(u8::is_ascii_digit).count();
            let (old, after) = piece.split_at(digits);
            if digits > 0 && !in_string && text.ends_with('!') {
                pending.extend(nodes.remove(old));
                let next = numbers.len();
                text += &format!("{}{after}", numbers.entry(old).or_insert(next));
            } else {
                text += piece;
            }
            in_string ^= piece.ends_with('"');
        }
    }
    text
}
