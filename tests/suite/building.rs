//! Types, constants, attributes and records that are made with no text, and how they are printed.

#[expect(dead_code, reason = "its `main` only prints")]
#[path = "../../examples/build_list.rs"]
mod build_list;
#[expect(dead_code, reason = "its `main` only reads a file")]
#[path = "../../examples/pack_records.rs"]
mod pack_records;

use circlet::{
    AddressSpace, Attr, AttrId, Code, Constant, Diagnostic, Emit, Era, FloatFormat, ItemId, Module,
    NewOp, Opcode, RecordBody, RecordKind, Sign, Signature, Type, TypeId, key,
};

use crate::support::lowering::{lowered, options, verified};

fn text_of(module: &Module) -> String {
    circlet::print(module, &Default::default()).to_string()
}

/// The module's text, which must read back to the same meaning.
fn faithful_text(module: &Module) -> String {
    let text = text_of(module);
    assert!(verified(&text).module() == module, "{text}");
    text
}

fn codes(module: &Module) -> Vec<Code> {
    let errors = circlet::verify(module.clone(), &Default::default()).err();
    errors.iter().flat_map(|it| it.iter().map(|error| error.code)).collect()
}

fn add_global(module: &mut Module, name: &str, value: AttrId) -> ItemId {
    let global = NewOp::new(Opcode::Global).with(key::SYM_NAME, name);
    module.add(global.with(key::INITIAL_VALUE, value)).unwrap()
}

fn define(module: &mut Module, name: &str, members: &[TypeId]) -> TypeId {
    let record = module.declare_record(RecordKind::Struct, name).unwrap();
    module.set_record_body(record, RecordBody::new(members, module.era())).unwrap();
    record
}

#[test]
fn the_list_is_built_in_the_spelling_of_each_era() {
    let definitions = [
        r#"!cir.struct<"struct.Node", !cir.int<s, 32>, !cir.ptr<!cir.struct<"struct.Node", incomplete>>>"#,
        r#"!cir.struct<struct "Node" {!cir.int<s, 32>, !cir.ptr<!cir.struct<struct "Node">>}>"#,
        r#"!cir.record<struct "Node" {!cir.int<s, 32>, !cir.ptr<!cir.record<struct "Node">>}>"#,
        r#"!cir.record<struct "Node" {!cir.int<s, 32>, !cir.ptr<!cir.record<struct "Node">>}>"#,
        r#"!cir.struct<"Node" {!cir.int<s, 32>, !cir.ptr<!cir.struct<"Node">>}>"#,
        r#"!cir.struct<"Node" {data !cir.int<s, 32>, data !cir.ptr<!cir.struct<"Node">>}>"#,
    ];
    for (era, definition) in Era::ALL.into_iter().zip(definitions) {
        let text = faithful_text(&build_list::build(era).unwrap());
        assert!(text.starts_with(&format!("!rec_Node = {definition}\nmodule {{")), "{text}");
        let ir = lowered(&text, &options(Emit::LlvmIr));
        assert_eq!((ir.matches("store ").count(), ir.matches(" add ").count()), (6, 3), "{ir}");
    }
}

#[test]
fn types_and_constants_are_spelt_by_era() {
    let spellings = [
        (Era::Year2023, ["#cir.null", "!cir.func<f32 (f32)>", "<f32 x 4>", "1.500000e+00 : f32"]),
        (Era::Year2024, ["const_struct", "<!cir.float (", "addrspace(target<3>)", "padded {"]),
        (Era::Incubator, ["const_record", "x 4>", "target_address_space(3)", "record<union"]),
        (Era::June2026, ["#cir.ptr<null>", "-> !cir.float>", "<4 x ", ", padding = {"]),
    ];
    for (era, expected) in spellings {
        let mut module = Module::new(era);
        let context = module.context();
        let float = context.float_type(FloatFormat::Single);
        let function = context.function_type(Signature::new(&[float], float)).unwrap();
        let space = AddressSpace::Target(3);
        let pointer = context.make_type(Type::Pointer { pointee: function, space }).unwrap();
        let vector = context.make_type(Type::Vector { element: float, length: 4 }).unwrap();
        let parts = [context.null(pointer), context.zero(vector), context.float(1.5, float)];
        let body =
            RecordBody { union_padding: Some(TypeId::U32), ..RecordBody::new(&[float], era) };
        module.nameless_record(RecordKind::Union, body).unwrap();
        let record = define(&mut module, "S", &[pointer, vector, float]);
        let value = module.context().aggregate(&parts.map(Result::unwrap), record).unwrap();
        add_global(&mut module, "g", value);
        let text = faithful_text(&module);
        expected.into_iter().for_each(|it| assert!(text.contains(it), "{it} in {text}"));
    }
}

#[test]
fn floats_read_back_to_the_same_bits() {
    use FloatFormat::{BFloat, Double, Half, Quad, Single, X87};
    let (mut module, mut bits) = (Module::default(), 0u128);
    for (index, format) in
        [Half, BFloat, Single, Double, X87, Quad].repeat(40).into_iter().enumerate()
    {
        let ty = module.context().float_type(format);
        let value =
            Constant::Float(if index / 6 == 1 { !0 } else { bits } >> (128 - format.bits()));
        let value = module.context().make_constant(value, ty).unwrap();
        add_global(&mut module, &format!("g{index}"), value);
        bits = bits.wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645).wrapping_add(1);
    }
    faithful_text(&module);
    let context = module.context();
    let shown = |value| context.attr(context.float(value, TypeId::F64).unwrap()).to_string();
    assert_eq!(shown(0.25), "#cir.fp<2.500000e-01> : !cir.double");
    assert_eq!(shown(f64::INFINITY), "#cir.fp<0x7FF0000000000000> : !cir.double");
    assert_eq!(context.attr(context.float(0.1, TypeId::F64).unwrap()).float(), Some(0.1));
}

#[test]
fn what_cannot_exist_is_an_error() {
    fn code<T: std::fmt::Debug>(result: Result<T, Diagnostic>) -> Code {
        result.unwrap_err().code
    }
    let other = Module::default();
    let foreign =
        (1..50).map(|length| other.context().array_of(TypeId::U8, length).unwrap()).last();
    let mut module = Module::default();
    let pair = define(&mut module, "Pair", &[TypeId::U8, TypeId::U32]);
    let context = module.context();
    let byte = context.int(255, TypeId::U8).unwrap();
    assert_eq!(code(context.pointer_to(foreign.unwrap())), Code::InvalidEdit);
    assert_eq!(code(context.array_of(TypeId::VOID, 2)), Code::InvalidType);
    assert_eq!(code(context.int_type(0, Sign::Signed)), Code::InvalidType);
    assert_eq!(code(context.int(256, TypeId::U8)), Code::InvalidConstant);
    assert_eq!(code(context.int(2, TypeId::BOOL)), Code::InvalidConstant);
    assert_eq!(code(context.null(TypeId::U8)), Code::InvalidConstant);
    assert_eq!(code(context.aggregate(&[byte, byte], pair)), Code::InvalidConstant);
    assert_eq!(code(context.dictionary(&[("a", byte), ("a", byte)])), Code::InvalidAttribute);
    assert_eq!(code(context.structured("cir.novel", &[])), Code::InvalidAttribute);
    assert_eq!(code(module.declare_record(RecordKind::Union, "")), Code::InvalidType);
    let void = RecordBody::new(&[TypeId::VOID], Era::Latest);
    assert_eq!(code(module.set_record_body(pair, void.clone())), Code::InvalidType);
    assert_eq!(code(module.set_record_body(TypeId::U8, void)), Code::InvalidEdit);
}

#[test]
fn verify_checks_the_constants_that_are_still_used() {
    let text = r#"!u8i = !cir.int<u, 8>
!S = !cir.struct<"S", !u8i>
#one = #cir.const_record<{#cir.int<1> : !u8i}> : !S
cir.global external @s = #one
cir.global external @p = #cir.global_view<@s> : !cir.ptr<!S>
"#;
    let mut module = circlet::parse(text).unwrap();
    let [s, p] = ["s", "p"].map(|name| module.symbol(name).unwrap().item_id());
    let record = define(&mut module, "S", &[TypeId::U8, TypeId::U32]);
    assert_eq!(codes(&module), [Code::InvalidConstant]);
    module.erase(s).unwrap();
    assert_eq!(codes(&module), [Code::UndefinedSymbol]);
    module.erase(p).unwrap();
    assert!(!faithful_text(&module).contains("#one"));

    let address = module.context().address_of("nowhere", TypeId::VOID_POINTER).unwrap();
    let built = add_global(&mut module, "q", address);
    assert_eq!(codes(&module), [Code::UndefinedSymbol]);
    module.erase(built).unwrap();
    define(&mut module, "S", &[record]);
    assert_eq!(codes(&module), [Code::RecordCycle]);
    assert!(text_of(&module).contains("!S = "));
}

#[test]
fn shared_parts_and_dense_cycles_print_in_linear_space() {
    let mut module = Module::new(Era::Incubator);
    let context = module.context();
    let (mut value, mut ty) = (context.int(1, TypeId::U8).unwrap(), TypeId::U8);
    let mut pointer = TypeId::VOID_POINTER;
    for _ in 0..40 {
        ty = context.array_of(ty, 2).unwrap();
        value = context.aggregate(&[value, value], ty).unwrap();
        let function = context.function_type(Signature::new(&[pointer, pointer], pointer)).unwrap();
        pointer = context.pointer_to(function).unwrap();
    }
    let null = context.null(pointer).unwrap();
    add_global(&mut module, "table", value);
    add_global(&mut module, "function", null);
    assert!(faithful_text(&module).len() < 1 << 20);

    for (count, needs_self) in [(2, false), (30, true)] {
        let mut module = Module::new(Era::Incubator);
        let names: Vec<_> = (0..count).map(|index| format!("R{index}")).collect();
        let mut link = |name: &String| {
            let record = module.declare_record(RecordKind::Struct, name).unwrap();
            module.context().pointer_to(record).unwrap()
        };
        let links: Vec<_> = names.iter().map(&mut link).collect();
        names.iter().for_each(|name| _ = define(&mut module, name, &links));
        let text = faithful_text(&module);
        assert!(text.len() < 100_000 && text.contains("!cir.self") == needs_self, "{text}");
    }
}

#[test]
fn an_alias_that_comes_late_moves_up_before_its_new_use() {
    let text = "cir.global external @a = #cir.int<1> : !cir.int<u, 8>\n\
                #two = #cir.int<2> : !cir.int<u, 8>\ncir.global external @b = #two\n";
    let mut module = circlet::parse(text).unwrap();
    let (a, two) = (module.symbol("a").unwrap(), module.context().int(2, TypeId::U8).unwrap());
    let (item, op) = (a.item_id(), a.id());
    module.edit(item).unwrap().set(op, key::INITIAL_VALUE, two).unwrap();
    module.set_name(Some("a b")).unwrap();
    module.set_attribute("cir.triple", Some(module.context().string("i686-linux-gnu"))).unwrap();
    let text = faithful_text(&module);
    assert!(text.starts_with("#two = ") && text.contains("@a = #two"), "{text}");
    let reread = verified(&text);
    assert_eq!(
        (reread.module().name(), reread.size_of(TypeId::VOID_POINTER)),
        (Some("a b"), Some(4))
    );
}

#[test]
fn naming_a_module_leaves_the_others_of_its_file_alone() {
    let mut module = circlet::parse("module @a {\n}\nmodule @b {\n}\n").unwrap();
    module.set_name(Some("c")).unwrap();
    assert_eq!(text_of(&module), "module @c {\n}\nmodule @b {\n}\n");
}

#[test]
fn a_default_module_lowers_without_being_printed() {
    let mut module = Module::default();
    let record = define(&mut module, "S", &[TypeId::U32]);
    let context = module.context();
    let value = context.aggregate(&[context.int(7, TypeId::U32).unwrap()], record).unwrap();
    add_global(&mut module, "s", value);
    let verified = circlet::verify(module, &Default::default()).unwrap();
    let ir = circlet::lower(&verified, &options(Emit::LlvmIr)).unwrap().to_string();
    assert!(ir.contains("%struct.S { i32 7 }"), "{ir}");
}

#[test]
fn a_known_attribute_has_one_meaning_however_it_is_written() {
    let shown = |text: &str| {
        let module = circlet::parse(format!("module attributes {{a = {text}}} {{}}")).unwrap();
        module.attribute("a").unwrap().to_string()
    };
    for (written, canonical) in [
        ("#cir.address_point<1, 2>", "#cir.address_point<index = 1, offset = 2>"),
        ("#cir.address_point<offset = 2, index = 1>", "#cir.address_point<index = 1, offset = 2>"),
        ("#cir.global_ctor<priority = 7, name = \"f\">", "#cir.global_ctor<\"f\", 7>"),
        ("#cir.dyn_cast_info<runtimeFunc = @f>", "#cir.dyn_cast_info<runtime_func = @f>"),
        ("#cir.cxx_dtor<!cir.bool, trivial = true>", "#cir.cxx_dtor<!cir.bool, trivial true>"),
        ("#cir<linkage internal>", "#cir.linkage<internal>"),
        ("#cir.vardecl.ast", "#cir.var.decl.ast"),
        ("#cir.address_point<novel = 2, index = 1>", "#cir.address_point<novel = 2, index = 1>"),
    ] {
        assert_eq!([shown(written), shown(canonical)], [canonical; 2]);
    }
}

#[test]
fn a_copy_brings_records_and_refuses_another_body() {
    let from = build_list::build(Era::Latest).unwrap();
    let node = from.find_record("Node").unwrap().ty();
    let mut to = Module::default();
    let copy = to.copy_type(node).unwrap();
    assert_eq!(to.copy_type(node).unwrap(), copy);
    let unit = to.copy_attr(from.context().attr(AttrId::UNIT)).unwrap();
    assert_eq!(to.context()[unit], Attr::Unit);
    let laid_out = circlet::verify(to.clone(), &Default::default()).unwrap();
    assert_eq!(laid_out.member_offsets(copy), Some(&[0, 8][..]));
    let three = laid_out.module().context().array_of(copy, 3).unwrap();
    assert_eq!((laid_out.size_of(three), laid_out.align_of(three)), (Some(48), Some(8)));
    define(&mut to, "Node", &[TypeId::U8]);
    assert_eq!(to.copy_type(node).unwrap_err().code, Code::RecordRedefinition);
}

#[test]
fn packing_mends_indices_constants_and_alignments() {
    let module = |members: &str, value: &str, [c, d]: [u32; 2], align: u32| {
        format!(
            r#"!u8i = !cir.int<u, 8>
!S = !cir.record<struct "S" {{{members}}}>
!Shared = !cir.record<struct "Shared" {{!u8i, !cir.double}}>
cir.global internal @s = #cir.const_array<[#cir.const_record<{{{value}}}> : !S]> : !cir.array<!S x 1>
cir.global internal @d = #cir.global_view<@s, [0 : i32, {d} : i32]> : !cir.ptr<!cir.double>
cir.func private @elsewhere(!cir.ptr<!Shared>)
cir.func @first(%s: !cir.ptr<!S>) -> !u8i {{
  %0 = cir.get_member %s[{c}] {{name = "c"}} : !cir.ptr<!S> -> !cir.ptr<!u8i>
  %1 = cir.load align({align}) %0 : !cir.ptr<!u8i>, !u8i
  cir.return %1 : !u8i
}}"#
        )
    };
    let [c, d, e] = ["#cir.int<1> : !u8i", "#cir.fp<2.0> : !cir.double", "#cir.int<3> : !u8i"];
    let before = module("!u8i, !cir.double, !u8i", &format!("{c}, {d}, {e}"), [0, 1], 8);
    let after = module("!cir.double, !u8i, !u8i", &format!("{d}, {c}, {e}"), [1, 0], 1);
    let (packed, notes) = pack_records::pack(&verified(&before)).unwrap();
    let text = faithful_text(&packed);
    assert!(packed == *verified(&after).module(), "{text}");
    assert_eq!(
        notes,
        [r#"struct "Shared" is left alone: a `cir.func` in @elsewhere may depend on it"#]
    );

    for fixture in crate::support::fixtures::valid() {
        faithful_text(&pack_records::pack(&verified(&fixture.text)).unwrap().0);
    }
}
