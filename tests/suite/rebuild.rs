//! A module that is copied op by op through the public API, with no spelling kept, means the same.

use std::collections::HashMap;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use circlet::{
    At, BlockId, Copier, Editor, Emit, Module, NewOp, OpId, OpRef, Signature, TypeId, ValueId,
};

use crate::exercise::comparable;
use crate::support::fixtures;
use crate::support::lowering::options;

/// What is needed to build one function or global, in the ids of the new module.
#[derive(Default)]
struct Plan {
    ops: HashMap<OpId, NewOp>,
    arguments: HashMap<BlockId, Vec<TypeId>>,
}

#[derive(Default)]
struct Built {
    ops: HashMap<OpId, OpId>,
    values: HashMap<ValueId, ValueId>,
    blocks: HashMap<BlockId, BlockId>,
}

pub fn rebuild(from: &Module) -> Module {
    let (mut to, mut copier) = (Module::new(from.era()), Copier::new(from.context()));
    to.set_name(from.name()).unwrap();
    for record in from.records() {
        copier.ty(&mut to, record.ty().id()).unwrap();
    }
    for (name, value) in from.all_attributes() {
        let value = copier.attr(&mut to, value.id()).unwrap();
        to.set_attribute(name, Some(value)).unwrap();
    }
    for item in from.items() {
        let (mut plan, mut built) = (plan(item, &mut copier, &mut to), Built::default());
        let id = to.add(plan.ops.remove(&item.id()).unwrap()).unwrap();
        let editor = &mut to.edit(id).unwrap();
        fill(item, editor.root().id(), editor, &mut plan, &mut built);
        // A block may use what a later one defines, so uses come last.
        for op in item.walk() {
            let operands: Vec<_> = op.operands().map(|it| built.values[&it.id()]).collect();
            let edges = op.successors().map(|edge| {
                let args = edge.args().map(|it| built.values[&it.id()]);
                (built.blocks[&edge.block().id()], args.collect())
            });
            editor.set_operands(built.ops[&op.id()], &operands).unwrap();
            editor.set_successors(built.ops[&op.id()], &edges.collect::<Vec<_>>()).unwrap();
        }
    }
    to
}

fn plan(item: OpRef<'_>, copier: &mut Copier<'_>, to: &mut Module) -> Plan {
    let mut plan = Plan::default();
    for op in item.walk() {
        let properties = op.properties().map(|(key, it)| (key, copier.property(to, it).unwrap()));
        let mut new = NewOp::new(op.opcode()).properties(properties).regions(op.regions().len());
        let mut copy = |ty: TypeId| copier.ty(to, ty).unwrap();
        if let Some(Signature { params, result, variadic }) = op.signature().cloned() {
            let params = params.into_iter().map(&mut copy).collect();
            new = new.signature(Signature { params, result: copy(result), variadic });
        }
        for block in op.regions().flat_map(|it| it.blocks()) {
            plan.arguments.insert(block.id(), block.args().map(|it| copy(it.ty().id())).collect());
        }
        plan.ops.insert(op.id(), new.results(op.results().map(|it| copy(it.ty().id()))));
    }
    plan
}

/// Builds what is inside `op` inside its copy.
fn fill(op: OpRef<'_>, copy: OpId, editor: &mut Editor<'_>, plan: &mut Plan, built: &mut Built) {
    let viewed = editor.op(copy).unwrap();
    let regions: Vec<_> = viewed.regions().map(|it| it.id()).collect();
    built.ops.insert(op.id(), copy);
    built.values.extend(op.results().zip(viewed.results()).map(|(old, new)| (old.id(), new.id())));
    for (region, id) in op.regions().zip(regions) {
        for block in region.blocks() {
            let new = editor.add_block(id, &plan.arguments[&block.id()]).unwrap();
            let args = block.args().zip(editor.block(new).unwrap().args());
            built.values.extend(args.map(|(old, new)| (old.id(), new.id())));
            built.blocks.insert(block.id(), new);
            for inner in block.ops() {
                let op = plan.ops.remove(&inner.id()).unwrap();
                let copy = editor.at(At::End(new)).unwrap().insert(op).unwrap();
                fill(inner, copy, editor, plan, built);
            }
        }
    }
}

/// A module that does not check has nothing to rebuild.
fn try_rebuilding(text: &str) -> Result<(), String> {
    let target = &Default::default();
    let Ok(original) = circlet::check(text, target) else { return Ok(()) };
    let require_equal = |copy: &Module, what| match original.module().first_difference(copy) {
        Some(ops) => Err(format!("{what} differs: {ops:?}")),
        None => Ok(()),
    };
    let rebuilt = rebuild(original.module());
    require_equal(&rebuilt, "the copy")?;
    let printed = circlet::print(&rebuilt, &Default::default()).to_string();
    let reread = circlet::check(&printed, target).map_err(|errors| {
        let line = printed[..errors[0].primary.span.start as usize].lines().count();
        format!("{}\n{}", errors[0], printed.lines().nth(line.saturating_sub(1)).unwrap_or(""))
    })?;
    require_equal(reread.module(), "its text")?;
    let rebuilt = circlet::verify(rebuilt, target).map_err(|errors| errors.to_string())?;
    let [expected, direct, from_text] = [original, rebuilt, reread].map(|it| {
        circlet::lower(&it, &options(Emit::LlvmIr)).ok().map(|ir| comparable(&ir.to_string()))
    });
    if let Some(found) = [direct, from_text].into_iter().find(|it| *it != expected) {
        let [expected, found] = [&expected, &found].map(|it| it.as_deref().unwrap_or("refused"));
        let lines = expected.lines().zip(found.lines()).find(|(a, b)| a != b);
        return Err(format!("it lowers differently: {lines:?}"));
    }
    Ok(())
}

fn require_all(modules: impl Iterator<Item = (String, String)>) {
    let fault = |(name, text): (String, String)| {
        let tried = catch_unwind(|| try_rebuilding(&text)).unwrap_or(Err("it panics".into()));
        Some(format!("{name}: {}", tried.err()?))
    };
    let faults: Vec<_> = modules.filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_fixture_can_be_rebuilt() {
    require_all(fixtures::valid().into_iter().map(|it| (it.name, it.text)));
}

fn cir_files(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| cir_files(&entry.unwrap().path())).collect(),
        Err(_) => {
            path.extension().filter(|it| *it == "cir").map(|_| path.into()).into_iter().collect()
        }
    }
}

#[test]
#[ignore = "needs a folder of CIR files in CIRCLET_CORPUS"]
fn every_real_module_can_be_rebuilt() {
    let folder = std::env::var_os("CIRCLET_CORPUS").expect("CIRCLET_CORPUS names a folder");
    let mut paths = cir_files(folder.as_ref());
    paths.sort();
    assert!(!paths.is_empty(), "{folder:?} has no CIR files");
    let read = |path: &PathBuf| String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned();
    require_all(paths.iter().map(|path| (path.display().to_string(), read(path))));
}
