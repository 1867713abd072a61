//! Inline assembly, and LLVM's intrinsics called by name.

use super::float;
use super::prelude::*;
use crate::ir::kinds::List;
use crate::ir::{AttrId, AttrRef, Context, Key, ValueRef};

/// One of the three lists of operands.
macro_rules! group {
    ($group:literal) => {
        concat!($group, " = [?[", group!(one $group), "*[, ", group!(one $group), "]]],\n  ")
    };
    (one $group:literal) => {
        concat!(
            "%operands : !operands&[ (maybe_memory)$operand_roles=", $group,
            "_memory|$operand_roles=", $group, "]"
        )
    };
}

ops! { Assembly:
    Asm => OpDef {
        name: "cir.asm",
        doc: "Inline assembly, with LLVM's constraints. Several outputs make a record.",
        shape: "(operands*) -> (res?) escaping",
        spellings: &[concat!(
            "cir.asm($asm_flavor,\n  ",
            group!("out"),
            group!("in"),
            group!("in_out"),
            "`{`$asm_string $constraints`}`) ?side_effects ?[@latest convergent=convergent] {...} ?[-> !res]"
        )],
        properties: &[key::OPERAND_ATTRS.any(), key::OPERANDS_SEGMENTS.any()],
        effects: Effects::Anything,
        respelling: Respelling { read: Some(read_asm), write: Some(write_asm) },
        verify: check_asm,
    },
    Cpuid => OpDef {
        name: "cir.cpuid",
        doc: "Runs x86's `cpuid` and stores its four results.",
        shape: "(cpu_info: pointer, function_id: int, sub_function_id: int)",
        spellings: &[
            "@llvm22.. cir.cpuid %cpu_info, %function_id, %sub_function_id : !cpu_info, !function_id, !sub_function_id {...}",
        ],
        properties: &[],
        effects: Effects::Anything,
        respelling: AS_IT_IS,
        verify: check_cpuid,
    },
    CallLlvmIntrinsic => OpDef {
        name: "cir.call_llvm_intrinsic",
        doc: "Calls an LLVM intrinsic. Lowers for x86's own and for the common generic ones.",
        shape: "(arg_ops*) -> (result?: void | ints | floats | bools | pointer | record) escaping",
        spellings: &[
            "@llvm22.. cir.call_llvm_intrinsic $intrinsic_name %arg_ops* : (!arg_ops*) -> !(result) \
             ?[@latest fastmath<$fastmath_words+*[, $fastmath_words+]>|@never fastmath$fastmath] {...}",
            "@..incubator cir.llvm.intrinsic $intrinsic_name %arg_ops* : (!arg_ops*) -> !(result) {...}",
        ],
        properties: &[key::FASTMATH.any()],
        effects: Effects::Anything,
        respelling: float::AS_WORDS,
        verify: float::check,
    },
}

/// What a list of constraints asks of the op.
#[derive(Default)]
pub struct Constraints {
    /// The outputs that are not in memory.
    results: usize,
    /// For each operand, whether it is the address of something in memory.
    pub indirect: Vec<bool>,
    /// How many of the operands, at their start, are outputs.
    addresses: usize,
}

impl Constraints {
    pub fn read(text: &str) -> Result<Self, String> {
        let (mut found, mut outputs, mut latest_group) = (Self::default(), 0, 0);
        for constraint in text.split(',').filter(|_| !text.is_empty()) {
            let group = match constraint.as_bytes().first() {
                Some(b'=') => 0,
                Some(b'~') => 2,
                _ => 1,
            };
            let modified = constraint.strip_prefix(['=', '~']).unwrap_or(constraint);
            let code = modified.trim_start_matches(['*', '&', '%']);
            let is_closed = code.matches('{').count() == code.matches('}').count();
            let problem = match code.parse::<usize>() {
                _ if code.is_empty()
                    || !is_closed
                    || (group == 2 && !modified.starts_with('{')) =>
                {
                    "is malformed"
                }
                _ if group < latest_group => "is out of order: outputs, inputs, then clobbers",
                Ok(tied) if group != 1 || tied >= outputs => "is tied to no output",
                _ => "",
            };
            if !problem.is_empty() {
                return Err(format!("the constraint `{}` {problem}", constraint.escape_debug()));
            }
            match (group, modified.starts_with('*')) {
                (0, false) => found.results += 1,
                (0 | 1, indirect) => found.indirect.push(indirect),
                _ => {}
            }
            (outputs, latest_group) = (outputs + usize::from(group == 0), group);
        }
        Ok(Self { addresses: outputs - found.results, ..found })
    }
}

/// The type of each value that the op gives: its result, or the members if that is a record.
pub fn outputs(op: OpRef<'_>) -> Vec<TypeId> {
    let Some(result) = op.results().next().filter(|it| it.ty != TypeId::VOID) else {
        return Vec::new();
    };
    match op.context.types.as_record(result.ty).and_then(|id| op.context[id].body.as_ref()) {
        Some(body) => body.members.iter().map(|member| member.ty).collect(),
        None => vec![result.ty],
    }
}

fn check_asm(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let bad = |message: String| checker.bad_property(op, key::CONSTRAINTS, message);
    let text = op.get(key::CONSTRAINTS).ok_or_else(|| bad("constraints must be UTF-8".into()))?;
    let Constraints { results, indirect, .. } = Constraints::read(text).map_err(bad)?;
    for (what, expected, found) in
        [("operands", indirect.len(), op.operands().len()), ("outputs", results, outputs(op).len())]
    {
        if expected != found {
            let message = format!(
                "wrong number of {what}: the constraints call for {expected}, found {found}"
            );
            return Err(Diagnostic::new(Code::WrongCount, op.span_of(key::CONSTRAINTS), message));
        }
    }
    let is_no_address = |(operand, indirect): &(ValueRef<'_>, bool)| {
        *indirect && checker.context.types.pointee(operand.ty).is_none()
    };
    if let Some((operand, _)) = op.operands().zip(indirect).find(is_no_address) {
        return Err(checker.wrong_type(
            operand,
            "wrong operand for a memory constraint",
            "a pointer",
        ));
    }
    let message = "expected three `operands_segments` that add up to the number of operands, and \
        one of `operand_attrs` for each operand";
    roles(op).map(drop).ok_or_else(|| checker.bad_property(op, key::OPERANDS_SEGMENTS, message))
}

/// What the template calls an operand of each group: one that is not in memory, and one that may be.
const ROLE_WORDS: [[&str; 2]; 3] =
    [["out", "out_memory"], ["in", "in_memory"], ["in_out", "in_out_memory"]];

/// An operand's group, as an index of [`ROLE_WORDS`], and whether it may be in memory.
type Role = (usize, bool);

/// The role of each operand. What the op does not state follows from its constraints. `None` if
/// its properties do not fit its operands.
fn roles(op: OpRef<'_>) -> Option<Vec<Role>> {
    let count = op.operands().len();
    let constraints = || Constraints::read(op.get(key::CONSTRAINTS)?).ok();
    let sizes: Vec<usize> = match op.get(key::OPERANDS_SEGMENTS) {
        Some(sizes) => sizes.map(|it| it.unsigned()?.try_into().ok()).collect::<Option<_>>()?,
        None => constraints()
            .and_then(|it| Some(vec![it.addresses, count.checked_sub(it.addresses)?, 0]))?,
    };
    let in_memory: Vec<bool> = match op.get(key::OPERAND_ATTRS) {
        Some(attrs) => attrs.map(AttrRef::is_set).collect(),
        None => constraints()?.indirect,
    };
    let total = sizes.iter().try_fold(0usize, |total, size| total.checked_add(*size))?;
    let groups = (0..).zip(&sizes).flat_map(|(group, size)| std::iter::repeat_n(group, *size));
    (sizes.len() == ROLE_WORDS.len() && total == count && in_memory.len() == count)
        .then(|| groups.zip(in_memory).collect())
}

/// `operands_segments` and `operand_attrs`.
fn role_lists(context: &Context, roles: &[Role]) -> [(Key<List>, Vec<AttrId>); 2] {
    let size = |group| roles.iter().filter(|role| role.0 == group).count() as u64;
    let sizes = (0..ROLE_WORDS.len()).map(|group| number_attr(context, size(group)));
    let attr = |role: &Role| if role.1 { AttrId::UNIT } else { AttrId::EMPTY_DICTIONARY };
    [
        (key::OPERANDS_SEGMENTS, sizes.collect()),
        (key::OPERAND_ATTRS, roles.iter().map(attr).collect()),
    ]
}

fn read_asm(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    let named = |word: AttrRef<'_>| {
        let mut all = (0..ROLE_WORDS.len()).flat_map(|group| [(group, false), (group, true)]);
        all.find(|role| word.keyword() == Some(ROLE_WORDS[role.0][usize::from(role.1)]))
    };
    let found = match op.get(key::OPERAND_ROLES) {
        Some(words) => words.map(named).collect(),
        None => roles(op),
    };
    editor.unset(id, key::OPERAND_ROLES)?;
    // The op's rule reports properties that do not fit.
    let Some(roles) = found else { return Ok(()) };
    role_lists(editor.context(), &roles)
        .iter()
        .try_for_each(|(key, list)| editor.set(id, *key, list))
}

fn write_asm(stating: &mut Stating<'_>) {
    let (context, Some(roles)) = (stating.op.context, roles(stating.op)) else { return };
    if stating.generic {
        return role_lists(context, &roles).iter().for_each(|(key, list)| stating.set(*key, list));
    }
    let word = |role: &Role| word_attr(context, ROLE_WORDS[role.0][usize::from(role.1)]);
    stating.remove(key::OPERANDS_SEGMENTS);
    stating.remove(key::OPERAND_ATTRS);
    stating.set(key::OPERAND_ROLES, &roles.iter().map(word).collect::<Vec<_>>());
}

fn check_cpuid(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let types = &checker.context.types;
    for operand in op.operands() {
        let (number, expected) = match types.pointee(operand.ty) {
            Some(pointee) => (types.innermost(pointee), "a pointer to 32-bit integers"),
            None => (operand.ty, "a 32-bit integer"),
        };
        if types.int_bits(number) != Some(32) {
            return Err(checker.wrong_type(operand, &operand_mismatch(op), expected));
        }
    }
    Ok(())
}
