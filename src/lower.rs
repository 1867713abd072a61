//! Verified CIR to LLVM text. It walks the items and consults the op table.

use rustc_hash::FxHashSet;

use crate::check::note_origins;
use crate::diag::{Code, Diagnostic, Diagnostics, Result, Source};
use crate::emit::debug::{Detail, describe};
use crate::emit::tbaa::TbaaMode;
use crate::emit::{Builder, Definitions, Env, Lowering, carry_locations, unsupported};
use crate::ir::{Module, OpRef, Type};
use crate::limits::MAX_NESTING;
use crate::llvm::{self, Linking, Structor};
use crate::ops::{self, Lower, Row};
use crate::parallel::in_order;
use crate::syntax::overlong_location;
use crate::text::Text;
use crate::verify::{Verified, symbol_scopes, unknown_module_attributes};

/// The language that [`lower`](crate::lower) writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Emit {
    /// MLIR's LLVM dialect, for `mlir-translate --mlir-to-llvmir`.
    #[default]
    Dialect,
    /// LLVM IR, for `clang -x ir`.
    LlvmIr,
}

/// What [`lower`](crate::lower) puts in its output.
#[derive(Clone, Debug, Default)]
pub struct LowerOptions {
    /// The language of the output.
    pub emit: Emit,
    /// Where alias information comes from.
    pub tbaa: TbaaMode,
    /// Carry each op's location into the output.
    pub locations: bool,
    /// Describe functions, variables and types for a debugger.
    pub debug_info: bool,
    /// First inline calls, as [`inline`](crate::inline) does.
    pub inline: bool,
    /// The name of the CIR file, which an op with no location is said to come from.
    pub file_name: String,
    /// How many lines of that file stand above the module's text.
    pub lines_before: usize,
}

impl LowerOptions {
    pub(crate) fn source<'s>(&'s self, module: &Module<'s>) -> Source<'s> {
        Source::part(&self.file_name, module.source, self.lines_before)
    }
}

pub fn lower(verified: &Verified<'_>, options: &LowerOptions) -> Result<Text, Diagnostics> {
    let mut model = build(verified, options)?;
    Ok(match options.emit {
        Emit::Dialect => llvm::print_dialect(&mut model),
        Emit::LlvmIr => llvm::print_ir(&mut model),
    })
}

fn build(verified: &Verified<'_>, options: &LowerOptions) -> Result<llvm::Module, Diagnostics> {
    let Verified { module, target, layouts, .. } = verified;
    target.conflict.clone().map_or(Ok(()), Err)?;
    let items = only_module(module)?;
    if (options.debug_info || options.locations)
        && let Some(span) = overlong_location(module)
    {
        let message = format!("this location takes more than {MAX_NESTING} aliases to write out");
        let error = Diagnostic::new(Code::TooDeep, span, message);
        return Err(error.with_help("lower without `-g` and `--locations`").into());
    }
    // Other items may refer to an unknown one, so none of them is safe to lower.
    let unknown = items.iter().filter(|item| !item.is_known());
    let unknown: Diagnostics = unknown.filter_map(|item| known_row(*item).err()).collect();
    if !unknown.is_empty() {
        return Err(unknown);
    }
    let lowering = Lowering::new(Env::new(module, target, layouts, &items), options.tbaa, lower_op);
    let mut model = llvm::Module {
        data_layout: target.data_layout().to_owned(),
        triple: target.triple.clone(),
        ..llvm::Module::default()
    };
    let mut errors: Vec<_> = module_attributes(&lowering, &mut model).err().into_iter().collect();
    let definitions = lower_items(&lowering, &items, &mut errors);
    if !errors.is_empty() {
        return Err(errors.into_iter().collect());
    }
    define(&mut model, definitions, &lowering.env);
    add_source_info(&lowering.env, &mut model, options);
    lowering.tbaa.finish(&mut model);
    model.structs = lowering.env.types.into_structs();
    Ok(model)
}

fn lower_items<'m>(
    lowering: &'m Lowering<'m>,
    items: &[OpRef<'m>],
    errors: &mut Vec<Diagnostic>,
) -> Definitions {
    let module = lowering.env.module;
    // With room for the declarations that are added to it.
    let mut all =
        Definitions { functions: Vec::with_capacity(items.len() + 64), ..Default::default() };
    let mut add = |lowered: Result<Definitions>, item: Option<OpRef<'m>>| match lowered {
        Ok(definitions) => all.append(definitions),
        Err(error) => errors.extend(note_origins(module, item.into_iter(), vec![error])),
    };
    let groups: Vec<_> = items.chunks(16).collect();
    let lower_group = |items: &&[OpRef<'m>]| -> Vec<_> {
        items.iter().map(|item| (lower_item(lowering, *item), *item)).collect()
    };
    in_order(&groups, lower_group, |group| {
        group.into_iter().for_each(|(lowered, item)| add(lowered, Some(item)))
    });
    ops::start_up(lowering, items).into_iter().for_each(|lowered| add(lowered, None));
    all
}

/// Adds the definitions, and declares what they need unless the module has it.
fn define(model: &mut llvm::Module, definitions: Definitions, env: &Env<'_>) {
    let Definitions { mut needed, needed_globals, .. } = definitions;
    (model.functions, model.globals) = (definitions.functions, definitions.globals);
    model.aliases = definitions.aliases;
    model.constructors.extend(definitions.constructors);
    model.destructors.extend(definitions.destructors);

    let mut declared = FxHashSet::default();
    let mut is_new =
        |name: &llvm::Symbol| declared.insert(name.clone()) && !env.symbols.contains_key(&**name);
    model.globals.extend(needed_globals.into_iter().filter(|global| is_new(&global.name)));
    needed.retain(|(name, _)| is_new(name));
    model.functions.extend(needed.into_iter().map(|(name, prototype)| llvm::Function {
        name,
        linking: Linking::default(),
        prototype,
        attrs: Vec::new(),
        personality: None,
        body: None,
    }));
    // A function that the module lists also says so itself.
    for list in [&mut model.constructors, &mut model.destructors] {
        let mut listed = FxHashSet::default();
        list.retain(|structor| listed.insert(structor.function.clone()));
    }
}

fn add_source_info(env: &Env<'_>, model: &mut llvm::Module, options: &LowerOptions) {
    let LowerOptions { debug_info, locations, emit, .. } = options;
    let source = options.source(env.module);
    match (debug_info, locations, emit) {
        (true, ..) => describe(env, model, Detail::Full, &source),
        (_, true, Emit::LlvmIr) => describe(env, model, Detail::Lines, &source),
        (_, true, Emit::Dialect) => carry_locations(env, model, source),
        (false, false, _) => {}
    }
}

fn only_module<'m>(module: &'m Module<'_>) -> Result<Vec<OpRef<'m>>> {
    let mut scopes = symbol_scopes(module).into_iter().filter(|items| !items.is_empty());
    let items = scopes.next().unwrap_or_default();
    match scopes.next() {
        None => Ok(items),
        Some(other) => {
            Err(unsupported(other[0], "it is in a second module, and the output is one")
                .with_help("put `// -----` between the modules and pass `--split-input-file`"))
        }
    }
}

fn module_attributes(lowering: &Lowering<'_>, model: &mut llvm::Module) -> Result<()> {
    let module = lowering.env.module;
    if let Some((name, span)) = unknown_module_attributes(module).next() {
        let message =
            format!("cannot lower the module: `{name}` is an attribute that circlet does not know");
        return Err(Diagnostic::new(Code::Unsupported, span, message));
    }
    let Some((attributes, span)) = module.attributes() else { return Ok(()) };
    let malformed =
        |name| Diagnostic::new(Code::InvalidAttribute, span, format!("malformed `{name}`"));
    let list = |name| attributes.entry(name).into_iter().flat_map(|it| it.elements());
    for line in list("cir.module_asm") {
        model.inline_asm.push(line.string().ok_or_else(|| malformed("cir.module_asm"))?.to_owned());
    }
    for (name, structors) in [
        ("cir.global_ctors", &mut model.constructors),
        ("cir.global_dtors", &mut model.destructors),
    ] {
        for entry in list(name) {
            let function = entry.param_or("name", 0).and_then(|it| it.string());
            let is_function =
                |name: &&str| lowering.env.symbols.get(name).is_some_and(|it| it.is("cir.func"));
            let function = function.filter(is_function).ok_or_else(|| malformed(name))?;
            let priority = entry
                .param_or("priority", 1)
                .map_or(Some(Structor::LAST), |it| it.unsigned()?.try_into().ok());
            structors.push(Structor {
                function: lowering.symbol(function),
                priority: priority.ok_or_else(|| malformed(name))?,
            });
        }
    }
    Ok(())
}

/// The op's row, if circlet knows the op and everything on it that may bear on behaviour.
fn known_row(op: OpRef<'_>) -> Result<&'static Row> {
    let row = ops::row_of(op).ok_or_else(|| {
        unsupported(op, "circlet does not know this op").suggest(op.name(), ops::names())
    })?;
    match op.dictionary_entries().find(|(_, key, _)| !row.knows(key)) {
        Some((_, key, _)) => {
            Err(unsupported(op, format!("`{key}` is an attribute that circlet does not know")))
        }
        None => Ok(row),
    }
}

fn lower_item<'m>(lowering: &'m Lowering<'m>, item: OpRef<'m>) -> Result<Definitions> {
    match known_row(item)?.def.lower {
        Lower::Symbol(lower) => lower(lowering, item),
        _ => unreachable!("the verifier allows only symbols in a module"),
    }
}

fn lower_op<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    let row = known_row(op)?;
    // The verifier passes over an op that involves an unknown type, so its rules may not hold.
    for value in op.operands().chain(op.results()) {
        if matches!(op.context[value.ty], Type::Unknown(_)) {
            builder.ty(value.ty)?;
        }
    }
    match row.def.lower {
        Lower::With(lower) => lower(builder, op),
        Lower::Intrinsic(name) => {
            let (operands, ty) = (builder.values(op.operands())?, builder.result_type()?);
            let result = builder.intrinsic(name, std::slice::from_ref(&ty), &operands, ty.clone());
            builder.result(result)
        }
        Lower::Symbol(_) => unreachable!("the verifier allows symbols only in a module"),
    }
}
