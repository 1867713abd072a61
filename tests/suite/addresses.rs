//! Alias tags and `accesses` follow an address whatever the order in which its ops were made.

use circlet::{AliasTags, At, Opcode, TbaaMode, Verified};

const TYPES: &str = r#"
!s32i = !cir.int<s, 32>
!u64i = !cir.int<u, 64>
!Point = !cir.struct<"Point", !s32i, !s32i>
!Line = !cir.struct<"Line", !Point, !Point>
"#;

fn check(function: &str) -> Verified {
    circlet::check(format!("{TYPES}{function}"), &Default::default()).unwrap()
}

#[test]
fn a_path_is_followed_through_ops_made_after_their_users() {
    let text = r#"
        cir.func @f(%line: !cir.ptr<!Line>, %point: !cir.ptr<!Point>) -> !s32i {
          %0 = cir.get_member %point[1] {name = "y"} : !cir.ptr<!Point> -> !cir.ptr<!s32i>
          %1 = cir.load %0 : !cir.ptr<!s32i>, !s32i
          %2 = cir.get_member %line[1] {name = "end"} : !cir.ptr<!Line> -> !cir.ptr<!Point>
          cir.return %1 : !s32i
        }"#;
    let mut module = circlet::parse(format!("{TYPES}{text}")).unwrap();
    let function = module.items().next().unwrap();
    let members: Vec<_> = function.walk().filter(|op| op.is(Opcode::GetMember)).collect();
    let (item, inner, outer) = (function.item_id(), members[0].id(), members[1].id());
    let end = members[1].results().next().unwrap().id();

    let mut editor = module.edit(item).unwrap();
    editor.move_op(outer, At::Before(inner)).unwrap();
    editor.set_operand(inner, 0, end).unwrap();

    let verified = circlet::verify(module, &Default::default()).unwrap();
    let mut ops = verified.module().items().flat_map(|item| item.walk());
    let load = ops.find(|op| op.is(Opcode::Load)).unwrap();
    let tag = AliasTags::new(&verified, TbaaMode::Auto).of(load).unwrap().unwrap();
    assert_eq!((&*tag.base, tag.offset, &*tag.access), ("Line", 12, "int"));
    assert_eq!(circlet::accesses(&verified).accesses[0].path.as_deref(), Some("end.y"));
}

#[test]
fn a_search_is_not_reported_as_a_read_of_its_whole_length() {
    let verified = check(
        "cir.func @f(%bytes: !cir.ptr<!cir.void>, %byte: !s32i, %length: !u64i) {
           %0 = cir.libc.memchr(%bytes, %byte, %length)
           cir.return
         }",
    );
    assert!(circlet::accesses(&verified).accesses.is_empty());
}

#[test]
fn a_member_has_its_name_in_the_oldest_spelling_too() {
    let verified = check(
        r#"cir.func @f(%point: !cir.ptr<!Point>) -> !s32i {
             %0 = "cir.struct_element_addr"(%point) <{member_index = 1 : index, member_name = "y"}>
               : (!cir.ptr<!Point>) -> !cir.ptr<!s32i>
             %1 = cir.load %0 : !cir.ptr<!s32i>, !s32i
             cir.return %1 : !s32i
           }"#,
    );
    assert_eq!(circlet::accesses(&verified).accesses[0].path.as_deref(), Some("y"));
}
