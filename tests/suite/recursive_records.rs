//! Graphs of records cost what their text costs, however they are tangled or ordered.

use circlet::{Emit, PrintOptions};

use crate::support::lowering::{lowered, options, verified};

/// The text with each body written once, and its lowering. Both must be as short as the input.
fn assert_linear(text: String, records: usize) {
    let self_refs = PrintOptions::default().with_self_refs(true);
    let printed = circlet::print(&circlet::parse(&text).unwrap(), &self_refs).to_string();
    assert_eq!(printed.matches("!cir.struct<").count(), records);
    assert!(printed.len() < 2 * text.len());
    let [before, after] = [&text, &printed].map(|it| lowered(it, &options(Emit::Dialect)));
    assert!(after.len() < 4 * text.len());
    assert_eq!(after.len(), before.len());
}

fn graph(records: usize, targets: impl Fn(usize) -> Vec<usize>) -> String {
    let record = |n| {
        let members: Vec<_> = targets(n)
            .iter()
            .map(|to| format!("!cir.ptr<!cir.record<struct \"R{to}\">>"))
            .collect();
        let members = members.join(", ");
        format!(
            "!R{n} = !cir.record<struct \"R{n}\" {{{members}}}>\ncir.global external @r{n} = #cir.zero : !R{n}\n"
        )
    };
    (0..records).map(record).collect()
}

#[test]
fn forty_records_that_all_point_at_each_other() {
    assert_linear(graph(40, |_| (0..40).collect()), 40);
}

#[test]
fn a_long_ring() {
    assert_linear(graph(20_000, |n| vec![(n + 1) % 20_000]), 20_000);
}

/// Upstream writes each record's body inside every body that reaches it.
#[test]
fn bodies_repeated_inside_each_other() {
    fn nested(n: usize, open: &[usize]) -> String {
        if open.contains(&n) {
            return format!("!cir.record<struct \"R{n}\">");
        }
        let members: Vec<_> =
            (0..5).map(|to| format!("!cir.ptr<{}>", nested(to, &[open, &[n]].concat()))).collect();
        format!("!cir.record<struct \"R{n}\" {{{}}}>", members.join(", "))
    }
    let globals =
        (0..5).map(|n| format!("cir.global external @r{n} = #cir.zero : {}\n", nested(n, &[])));
    assert_linear(globals.collect(), 5);
}

#[test]
fn the_order_of_definitions_does_not_matter() {
    let lines = [
        r#"!A = !cir.struct<"A", !cir.self<"B">, !cir.ptr<!cir.ptr<!cir.self<"A">>>>"#,
        r#"!B = !cir.struct<"union.B", !cir.ptr<!cir.self<"A">>>"#,
        r#"cir.func @g(%a: !cir.ptr<!cir.struct<"A">>) {
             %0 = cir.get_member %a[0] : !cir.ptr<!cir.struct<"A">> -> !cir.ptr<!cir.union<"B">>
             cir.return
           }"#,
    ];
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let text = order.map(|line| lines[line]).join("\n");
        let verified = verified(&text);
        let mut sizes: Vec<_> =
            circlet::records(&verified).iter().map(|record| record.size).collect();
        sizes.sort_unstable();
        assert_eq!(sizes, [8, 16]);
    }
}

#[test]
fn a_reference_finds_a_record_of_any_kind_further_on() {
    let kind_behind = |later: &str| {
        let text = format!("!A = !cir.struct<\"A\", !cir.ptr<!cir.self<\"B\">>>\n{later}");
        let module = circlet::parse(text).map_err(|errors| errors[0].code)?;
        let a = module.find_record("A").unwrap();
        Ok(a.members().next().unwrap().pointee().unwrap().record().unwrap().kind())
    };
    let (union, class) =
        ("!U = !cir.struct<\"union.B\", !cir.bool>", "!C = !cir.struct<\"class.B\", incomplete>");
    assert_eq!(kind_behind(union), Ok(circlet::RecordKind::Union));
    assert_eq!(kind_behind(class), Ok(circlet::RecordKind::Class));
    assert_eq!(kind_behind(&format!("{union}\n{class}")), Ok(circlet::RecordKind::Class));
    assert_eq!(kind_behind(""), Err(circlet::Code::UndefinedRecord));
}
