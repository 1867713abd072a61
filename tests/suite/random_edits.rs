//! Seeded sequences of edits, sensible or not. None may panic, in the editor or in any later phase,
//! and use lists and parents must always agree with a fresh walk.

use std::collections::HashMap;

use circlet::{
    AnyKey, At, BlockId, Diagnostic, Editor, Emit, Mapping, Module, NewOp, OpId, OpRef, Opcode,
    PropertyValue, RegionId, TypeId, ValueId,
};
use fastrand::Rng;
use rayon::prelude::*;

use crate::support::lowering::{options, verified, with_debug_info};
use crate::support::{fixtures, size_from_env};

/// Everything that the function has ever had, so that erased ids are tried too.
#[derive(Default)]
struct Known {
    ops: Vec<OpId>,
    values: Vec<ValueId>,
    blocks: Vec<BlockId>,
    regions: Vec<RegionId>,
    types: Vec<TypeId>,
    properties: Vec<(AnyKey, PropertyValue)>,
}

impl Known {
    fn learn(&mut self, outer: OpRef<'_>) {
        for op in outer.walk() {
            self.ops.push(op.id());
            self.properties.extend(op.properties());
            self.regions.extend(op.regions().map(|it| it.id()));
            let blocks = op.regions().flat_map(|it| it.blocks());
            self.blocks.extend(blocks.clone().map(|it| it.id()));
            for value in op.results().chain(blocks.flat_map(|it| it.args())) {
                self.values.push(value.id());
                self.types.push(value.ty().id());
            }
        }
    }
}

fn edit(editor: &mut Editor<'_>, known: &mut Known, rng: &mut Rng) -> Result<(), Diagnostic> {
    fn pick<T: Clone>(rng: &mut Rng, all: &[T]) -> T {
        all[rng.usize(..all.len())].clone()
    }
    let (op, other) = (pick(rng, &known.ops), pick(rng, &known.ops));
    let (value, second) = (pick(rng, &known.values), pick(rng, &known.values));
    let (block, target) = (pick(rng, &known.blocks), pick(rng, &known.blocks));
    let (region, ty) = (pick(rng, &known.regions), pick(rng, &known.types));
    let (key, property) = pick(rng, &known.properties);
    let at = pick(rng, &[At::Before(other), At::After(other), At::Start(block), At::End(block)]);
    let opcode = rng.choice(Opcode::all().collect::<Vec<_>>()).unwrap();
    match rng.u8(..22) {
        0 | 1 => editor.erase(op)?,
        2 | 3 => editor.move_op(op, at)?,
        4 => editor.replace_uses(value, second)?,
        5 => editor.replace_op(op, &[value])?,
        6 => editor.set_operand(op, rng.usize(..3), value)?,
        7 => editor.set_operands(op, &[value, second][..rng.usize(..3)])?,
        8 => editor
            .set_successors(op, &[(block, vec![value]), (target, Vec::new())][rng.usize(..3)..])?,
        9 => editor.set_type(value, ty)?,
        10 => editor.set_opcode(op, opcode)?,
        11 => editor.set_any(op, key, Some(property))?,
        12 => {
            let own: Vec<_> = editor.op(op)?.properties().collect();
            rng.choice(own).into_iter().try_for_each(|(key, _)| editor.unset(op, key))?;
        }
        13 => known.blocks.push(editor.split_block(op)?),
        14 => known.blocks.push(editor.add_block(region, &[ty][..rng.usize(..2)])?),
        15 => known.values.push(editor.add_argument(block, ty)?),
        16 => editor
            .erase_argument(value)
            .or_else(|_| editor.erase_blocks(&[block, target][rng.usize(..2)..]))?,
        17 => editor.move_block(block, target)?,
        18 => editor
            .move_blocks(region, pick(rng, &known.regions))
            .or_else(|_| editor.move_ops(target, at))?,
        19 | 20 => {
            let copy = editor.at(at)?.clone_op(op, &mut Mapping::default())?;
            known.learn(editor.op(copy)?);
        }
        _ => {
            let new = NewOp::new(opcode).operands([value, second].into_iter().take(rng.usize(..3)));
            let new = new
                .results(rng.bool().then_some(ty))
                .properties(rng.bool().then_some((key, property)));
            let built = editor.at(at)?.insert(new)?;
            known.learn(editor.op(built)?);
        }
    }
    Ok(())
}

/// Walks down from `op` by regions alone, and notes each use.
fn descend<'m>(
    op: OpRef<'m>,
    ops: &mut Vec<OpRef<'m>>,
    uses: &mut HashMap<ValueId, Vec<(OpId, usize)>>,
) {
    for region in op.regions() {
        assert!(region.op() == op);
        for block in region.blocks() {
            assert!(block.region() == Some(region));
            assert!(block.ops().rev().eq(block.ops().collect::<Vec<_>>().into_iter().rev()));
            for argument in block.args() {
                assert!(argument.block() == Some(block));
                uses.entry(argument.id()).or_default();
            }
            for inner in block.ops() {
                assert!(inner.block() == Some(block) && inner.parent() == Some(op));
                descend(inner, ops, uses);
            }
        }
    }
    op.results().for_each(|result| _ = uses.entry(result.id()).or_default());
    for (index, operand) in op.all_operands().enumerate() {
        uses.entry(operand.id()).or_default().push((op.id(), index));
    }
    ops.push(op);
}

fn assert_consistent(editor: &Editor<'_>) {
    let (mut ops, mut uses) = (Vec::new(), HashMap::new());
    descend(editor.root(), &mut ops, &mut uses);
    assert!(editor.root().walk().eq(ops));
    for (value, mut expected) in uses {
        let value = editor.value(value).expect("nothing uses an erased value");
        let mut listed: Vec<_> = value.uses().map(|it| (it.op.id(), it.index)).collect();
        listed.sort();
        expected.sort();
        assert_eq!(listed, expected);
    }
}

/// Answers whether the result is valid. If so, its text must mean the same, and lowering must end.
fn use_up(module: Module) -> bool {
    let text = circlet::print(&module, &Default::default()).to_string();
    let Ok(checked) = circlet::verify(module, &Default::default()) else { return false };
    let again = circlet::check(&text, &Default::default()).unwrap_or_else(|it| {
        let line = text[..it[0].primary.span.start as usize].lines().count();
        panic!("{}: {:?}", it[0].message, text.lines().nth(line.saturating_sub(1)))
    });
    if let Some(ops) = checked.module().first_difference(again.module()) {
        panic!("the text means something else at {ops:?}");
    }
    for options in [options(Emit::Dialect), with_debug_info(Emit::LlvmIr)] {
        _ = circlet::lower(&checked, &options);
    }
    circlet::accesses(&checked);
    true
}

/// `CIRCLET_EDITS` sets the number of sequences for each fixture.
#[test]
fn random_edits_keep_the_structure_sound() {
    let sequences = size_from_env("CIRCLET_EDITS", 24u64);
    let of_fixture = |fixture: &fixtures::Fixture| {
        let run = |seed: &u64| {
            let (mut module, mut rng) =
                (verified(&fixture.text).into_module(), Rng::with_seed(*seed));
            let busy = module.items().filter(|item| item.walk().any(|op| op.results().len() > 0));
            let Some(item) = rng.choice(busy.map(OpRef::item_id).collect::<Vec<_>>()) else {
                return false;
            };
            let (mut editor, mut known) = (module.edit(item).unwrap(), Known::default());
            known.learn(editor.root());
            // A short sequence often leaves a module that is valid, and so reaches lowering.
            let mut left = if seed.is_multiple_of(8) { 60 } else { 1 };
            for _ in 0..200 {
                left -= i32::from(edit(&mut editor, &mut known, &mut rng).is_ok());
                assert_consistent(&editor);
                if left == 0 {
                    break;
                }
            }
            use_up(module)
        };
        let outcome = |seed| {
            let run = std::panic::AssertUnwindSafe(|| run(&seed));
            std::panic::catch_unwind(run).map_err(|_| format!("{}, seed {seed}", fixture.name))
        };
        (0..sequences).map(outcome).collect::<Vec<_>>()
    };
    let outcomes: Vec<_> = fixtures::valid().par_iter().flat_map_iter(of_fixture).collect();
    let failed: Vec<_> = outcomes.iter().filter_map(|it| it.as_ref().err()).collect();
    assert!(failed.is_empty(), "{} sequences failed: {failed:?}", failed.len());
    let valid = outcomes.iter().filter(|it| **it == Ok(true)).count();
    assert!(valid as u64 > sequences, "only {valid} sequences left a valid module");
}
