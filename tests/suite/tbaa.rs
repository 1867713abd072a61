//! Which alias tag each kind of access gets.

mod puns;

use std::collections::HashMap;

use circlet::{Code, Diagnostics, TbaaMode};

use crate::support::lowering::lower_to_ir;

const TYPES: &str = r#"
!s8 = !cir.int<s, 8>
!u16 = !cir.int<u, 16>
!s32 = !cir.int<s, 32>
!u32 = !cir.int<u, 32>
!s64 = !cir.int<s, 64>
!Pt = !cir.struct<"Pt", !s32, !s32>
!U = !cir.union<"U" {data !Pt, data !cir.array<!s32 x 2>}>
!Outer = !cir.struct<"Outer", !s8, !Pt, !U, !cir.array<!Pt x 2>, !cir.ptr<!cir.self<"Outer">>>
#char = #cir.tbaa_omnipotent_char
#int = #cir.tbaa_scalar<id = "int", type = !s32>
#pt = #cir.tbaa_struct<id = "Pt", members = {<#int, 0>, <#int, 4>}>
"#;

const COMPILED: &str = "attributes {cir.lang = #cir.lang<c>}";

/// A function that loads from an address, built step by step from its parameter.
struct Load {
    attributes: &'static str,
    param: String,
    ty: String,
    ops: Vec<String>,
    annotation: String,
}

fn from(ty: &str) -> Load {
    let (param, ty) = (ty.to_owned(), ty.to_owned());
    Load { attributes: "", param, ty, ops: Vec::new(), annotation: String::new() }
}

impl Load {
    /// `op` has `%%` for the address so far.
    fn step(mut self, op: &str, to: &str) -> Self {
        let (at, from) = (self.ops.len(), std::mem::replace(&mut self.ty, to.into()));
        let op = op.replace("%%", &format!("%p{at}"));
        self.ops.push(format!("%p{} = {op} : !cir.ptr<{from}> -> !cir.ptr<{to}>\n", at + 1));
        self
    }

    fn member(self, index: u32, ty: &str) -> Self {
        self.step(&format!("cir.get_member %%[{index}] {{name = \"m\"}}"), ty)
    }

    fn element(self, ty: &str) -> Self {
        self.step("cir.get_element %%[%i : !s32]", ty)
    }

    fn annotated(self, annotation: &str) -> Self {
        Self { annotation: format!("tbaa({annotation})"), ..self }
    }

    fn in_module(self, attributes: &'static str) -> Self {
        Self { attributes, ..self }
    }

    fn lower(&self, mode: TbaaMode) -> Result<String, Diagnostics> {
        let Self { attributes, param, ty, ops, annotation } = self;
        let (last, ops) = (ops.len(), ops.concat());
        let text = format!(
            "{TYPES}module {attributes} {{ cir.func @f(%p0: !cir.ptr<{param}>, %i: !s32) {{
               {ops}%v = cir.load %p{last} : !cir.ptr<{ty}>, {ty} {annotation}
               cir.return
             }} }}"
        );
        lower_to_ir(&text, "x86_64-linux-gnu", mode)
    }

    fn tag(&self) -> String {
        self.tag_in(TbaaMode::Auto)
    }

    /// Such as `Pt/int/4`.
    fn tag_in(&self, mode: TbaaMode) -> String {
        let ir = self.lower(mode).unwrap();
        let nodes = metadata(&ir);
        let Some((_, tag)) = ir.split_once("!tbaa ") else { return "none".into() };
        let tag = &nodes[tag.split([',', '\n']).next().unwrap()];
        format!("{}/{}/{}", nodes[tag[0]][0], nodes[tag[1]][0], tag[2])
    }

    /// The members of a node, each as `name@offset`.
    fn members(&self, name: &str) -> String {
        let ir = self.lower(TbaaMode::Auto).unwrap();
        let nodes = metadata(&ir);
        let node = nodes.values().find(|node| node[0] == name).unwrap();
        let members = node[1..].chunks(2).map(|it| format!("{}@{}", nodes[it[0]][0], it[1]));
        members.collect::<Vec<_>>().join(", ")
    }

    fn refusal(&self) -> String {
        let refusal = self.lower(TbaaMode::Auto).unwrap_err();
        assert_eq!(refusal.iter().map(|it| it.code).collect::<Vec<_>>(), [Code::InvalidTbaa]);
        refusal[0].message.clone()
    }
}

/// The operands of each metadata node, with strings and numbers bare.
fn metadata(ir: &str) -> HashMap<&str, Vec<&str>> {
    let nodes = ir.lines().filter_map(|line| line.strip_suffix('}')?.split_once(" = !{"));
    let nodes = nodes.map(|(name, list)| {
        let operands = list.split(", ").map(|it| it.trim_start_matches("i64 "));
        (name, operands.map(|it| it.trim_start_matches("!\"").trim_end_matches('"')).collect())
    });
    nodes.collect()
}

const CHAR: &str = "omnipotent char/omnipotent char/0";

#[test]
fn the_default_claims_no_more_than_the_input() {
    assert_eq!(from("!s32").tag(), "int/int/0");
    assert_eq!(from("!s32").tag_in(TbaaMode::Off), "none");
    assert_eq!(from("!s32").in_module(COMPILED).tag(), "none");
    assert_eq!(from("!s32").in_module(COMPILED).tag_in(TbaaMode::Derive), "int/int/0");
    assert_eq!(from("!s32").annotated("#int").tag_in(TbaaMode::Off), "none");
    assert_eq!(from("!s32").annotated("#char").tag_in(TbaaMode::Derive), CHAR);
}

#[test]
fn guessed_names_stay_apart_from_clangs() {
    assert_eq!(from("!u32").tag(), "int/int/0");
    assert_eq!(from("!s64").members("omnipotent char"), "circlet derived TBAA@0");
    let annotated = from("!s64").annotated(r#"#cir.tbaa_scalar<id = "long long", size = 8>"#);
    assert_eq!(annotated.tag(), "long long/long long/0");
    assert_eq!(annotated.members("omnipotent char"), "Simple C/C++ TBAA@0");
    let cxx = annotated.in_module("attributes {cir.lang = #cir.lang<cxx>}");
    assert_eq!(cxx.members("omnipotent char"), "Simple C++ TBAA@0");
}

#[test]
fn a_path_runs_from_the_outermost_struct_and_starts_again_at_an_element() {
    let nested = from("!Outer").member(1, "!Pt").member(1, "!s32");
    assert_eq!(nested.tag(), "Outer/int/8");
    assert_eq!(
        nested.members("Outer"),
        "omnipotent char@0, Pt@4, omnipotent char@12, omnipotent char@20, any pointer@40"
    );
    let element = from("!Outer").member(3, "!cir.array<!Pt x 2>").element("!Pt");
    assert_eq!(element.member(1, "!s32").tag(), "Pt/int/4");
    assert_eq!(from("!cir.array<!s32 x 2>").element("!s32").tag(), "int/int/0");
}

#[test]
fn whatever_is_reached_through_a_union_or_a_cast_is_char() {
    let union = || from("!Outer").member(2, "!U");
    assert_eq!(union().member(0, "!Pt").member(1, "!s32").tag(), CHAR);
    assert_eq!(union().member(1, "!cir.array<!s32 x 2>").element("!s32").tag(), CHAR);
    assert_eq!(from("!s64").step("cir.cast bitcast %%", "!Pt").member(1, "!s32").tag(), CHAR);
    let view = from("!cir.record<struct {!s64, !s64}>").member(1, "!s64").in_module(COMPILED);
    assert_eq!(view.tag_in(TbaaMode::Derive), CHAR);
}

#[test]
fn a_vector_member_is_char_with_no_path() {
    let vector = "!cir.vector<4 x !s32>";
    assert_eq!(from(&format!("!cir.struct<\"V\", !s8, {vector}>")).member(1, vector).tag(), CHAR);
}

#[test]
fn a_bit_field_unit_has_no_tag_and_is_listed_as_char() {
    const BITS: &str = r#"!cir.struct<"Bits" {bitfield !cir.bitfield<!u16,
        [#cir.bitfield_decl<!u32, 9>, #cir.bitfield_decl<!u32, 2>]>, data !u16}>"#;
    assert_eq!(from(BITS).member(0, "!u16").tag(), "none");
    assert_eq!(from(BITS).member(1, "!u16").members("Bits"), "omnipotent char@0, short@2");
}

#[test]
fn all_pointers_share_a_node_that_leads_to_no_record() {
    assert_eq!(from("!cir.ptr<!cir.void>").tag(), "any pointer/any pointer/0");
    let next = from("!Outer").member(4, "!cir.ptr<!Outer>");
    assert_eq!(next.tag(), "Outer/any pointer/40");
    assert_eq!(next.members("any pointer"), "omnipotent char@0");
}

#[test]
fn only_the_nodes_that_a_tag_reaches_are_written() {
    let node = r#"!cir.struct<"S1", !s32, !cir.ptr<!cir.self<"S1">>>"#;
    let next = from(node).member(1, &format!("!cir.ptr<{node}>"));
    assert_eq!(next.members("S1"), "int@0, any pointer@8");
    assert_eq!(metadata(&next.lower(TbaaMode::Auto).unwrap()).len(), 6);
}

#[test]
fn some_records_start_no_path() {
    let flexible = r#"!cir.struct<"Flexible", !Pt, !cir.array<!s32 x 0>>"#;
    assert_eq!(from(flexible).member(0, "!Pt").member(1, "!s32").tag(), "Pt/int/4");
    assert_eq!(from(r#"!cir.struct<"A.base", !s32>"#).member(0, "!s32").tag(), "int/int/0");
    assert_eq!(from(r#"!cir.struct<"A.1", !s8, !s32>"#).member(1, "!s32").tag(), "A/int/4");
}

#[test]
fn every_form_of_annotation_is_lowered() {
    let y = |annotation| from("!Pt").member(1, "!s32").annotated(annotation);
    for base in [
        "#pt",
        r#"#cir.tbaa_struct<"Pt", [<#int, 0>, <#int, 4>]>"#,
        r#"#cir.tbaa_struct<"Pt", [#cir.tbaa_member<#int, 0>, #cir.tbaa_member<#int, 4>]>"#,
        r#"#cir.tbaa_struct<id = "Pt", members = {<#cir.tbaa, 0>, <type_desc = #int, offset = 4>}>"#,
        r#"#cir.tbaa_struct<"Pt", [<#cir.tbaa_struct<"Empty", []>, 0>, <#int, 4>]>"#,
    ] {
        let tag = format!("#cir.tbaa_tag<base = {base}, access = #int, offset = 4>");
        assert_eq!(from("!Pt").member(1, "!s32").annotated(&tag).tag(), "Pt/int/4", "{base}");
    }
    assert_eq!(y("#cir.tbaa_tag<base = #int, access = #int, offset = 0>").tag(), "int/int/0");
    assert_eq!(y("#char").tag(), CHAR);
    assert_eq!(y("#cir.tbaa").tag(), "none");
    assert_eq!(y("#pt").tag(), "none");
    let child = y(r#"#cir.tbaa_scalar<id = "child", type = !s32, parent = #int>"#);
    assert_eq!(child.members("child"), "int@0");
    let vptr = y("#cir.tbaa_vptr<type = !cir.vptr>");
    assert_eq!(vptr.members("vtable pointer"), "Simple C/C++ TBAA@0");
}

#[test]
fn annotations_that_llvm_would_refuse_are_errors() {
    let tag = |base: &str, access: &str, offset: i32| {
        let tag = format!("#cir.tbaa_tag<base = {base}, access = {access}, offset = {offset}>");
        from("!s32").annotated(&tag).refusal()
    };
    let upstream = r#"#cir.tbaa_struct<"S", [<#int, 0>]>"#;
    assert!(tag(upstream, upstream, 0).contains("to be a scalar TBAA type descriptor"));
    assert!(tag("#char", "#int", 0).contains("non-struct base to match the access type"));
    assert!(tag("#int", "#int", 4).contains("at offset zero"));
    assert!(tag("1", "#int", 0).contains("expected a TBAA type descriptor"));
    assert!(tag("#pt", "#int", 2).contains("has no `int` at offset 2"));
    assert!(tag("#pt", "#int", -4).contains("not negative"));
    let unsorted = r#"#cir.tbaa_struct<"S", [<#int, 4>, <#int, 0>]>"#;
    assert!(tag(unsorted, "#int", 0).contains("must not decrease"));
}

#[test]
fn no_parameter_of_an_annotation_is_passed_over() {
    let load = |annotation| from("!s32").annotated(annotation);
    assert_eq!(load(r#"#cir.tbaa_scalar<"child", !s32, #int>"#).members("child"), "int@0");
    for (annotation, why) in [
        (r#"#cir.tbaa_scalar<id = "x", parnet = #int>"#, "no parameter `parnet`"),
        (r#"#cir.tbaa_scalar<"x", id = "y">"#, "its `id` twice"),
        ("#cir.tbaa_tag<#int, #int, 0, true>", "too many parameters"),
        (r#"#cir.tbaa_struct<"S", [<#int, 0, size = 4>]>"#, "no parameter `size`"),
    ] {
        assert!(load(annotation).refusal().contains(why), "{annotation}");
    }
}

#[test]
fn an_offset_must_agree_with_the_member_path() {
    let tag = |base: &str, offset| {
        format!("#cir.tbaa_tag<base = {base}, access = #int, offset = {offset}>")
    };
    let y = || from("!Outer").member(1, "!Pt").member(1, "!s32");
    assert_eq!(y().annotated(&tag("#pt", 4)).tag(), "Pt/int/4");
    assert!(
        y().annotated(&tag("#pt", 0)).refusal().contains("offset 0, but the access is at offset 4")
    );
    let mangled = r#"#cir.tbaa_struct<"_ZTS5Outer", [<#pt, 4>]>"#;
    assert_eq!(y().annotated(&tag(mangled, 8)).tag(), "_ZTS5Outer/int/8");
    assert!(y().annotated(&tag(mangled, 4)).refusal().contains("is at offset 8"));
    let renamed = r#"#cir.tbaa_struct<"", [<#pt, 12>]>"#;
    assert!(y().annotated(&tag(renamed, 16)).refusal().contains("is at offset 8"));
}
