//! Whole programs that reach one object as two types, by every means that CIR has.

use fastrand::Rng;

/// Each has eight bytes, and is listed with the types on the way to its one scalar.
const SHAPES: &[&[&str]] = &[
    &["!long"],
    &["!double"],
    &["!A", "!long"],
    &["!B", "!long"],
    &["!C", "!double"],
    &["!InA", "!A", "!long"],
    &["!InC", "!C", "!double"],
];

const TYPES: &str = r#"
!long = !cir.int<s, 64>
!size = !cir.int<u, 64>
!int = !cir.int<u, 32>
!double = !cir.double
!any = !cir.ptr<!cir.void>
!bytes = !cir.ptr<!cir.int<u, 8>>
!A = !cir.struct<"A", !long>
!B = !cir.struct<"B", !long>
!C = !cir.struct<"C", !double>
!InA = !cir.struct<"InA", !A>
!InC = !cir.struct<"InC", !C>
!List = !cir.struct<"__va_list_tag", !int, !int, !any, !any>
cir.func private @memcpy(!any, !any, !size) -> !any
cir.func private @memmove(!any, !any, !size) -> !any
cir.func private @malloc(!size) -> !any
cir.func private @bsearch(!any, !any, !size, !size, !cir.ptr<!cir.func<(!any, !any) -> !int>>) -> !any
cir.func private @outside(!any) -> !any
"#;

/// Definitions, then `---`, then ops. `$X` and `$Y` are two shapes, `$PX` and `$PY` pointers to them,
/// and `$N` makes a name unique. These define `%a: $PX` and an equal `%out: $PY`.
const ORIGINS: &[&str] = &[
    r#"--- %a = cir.alloca "a" align(8) : $PX
       %out = cir.cast bitcast %a : $PX -> $PY"#,
    r#"--- %n = cir.const #cir.int<8> : !size
       %raw = cir.call @malloc(%n) : (!size) -> !any
       %a = cir.cast bitcast %raw : !any -> $PX
       %out = cir.cast bitcast %raw : !any -> $PY"#,
    r#"!U = !cir.union<"U" {$X, $Y}>
       --- %u = cir.alloca "u" align(8) : !cir.ptr<!U>
       %a = cir.get_member %u[0] {name = "x"} : !cir.ptr<!U> -> $PX
       %out = cir.get_member %u[1] {name = "y"} : !cir.ptr<!U> -> $PY"#,
    r#"cir.global external @g$N = #cir.zero : $X
       --- %a = cir.get_global @g$N : $PX
       %out = cir.const #cir.global_view<@g$N> : $PY"#,
    r#"!Two = !cir.struct<"Two", !long, $X>
       !Holder = !cir.struct<"Holder", !cir.array<$PY x 1>>
       cir.global external @g$N = #cir.zero : !Two
       cir.global external @h$N = #cir.const_record<{#cir.const_array<[#cir.global_view<@g$N, [1]> : $PY]> : !cir.array<$PY x 1>}> : !Holder
       --- %g = cir.get_global @g$N : !cir.ptr<!Two>
       %a = cir.get_member %g[1] {name = "x"} : !cir.ptr<!Two> -> $PX
       %h = cir.get_global @h$N : !cir.ptr<!Holder>
       %all = cir.get_member %h[0] {name = "all"} : !cir.ptr<!Holder> -> !cir.ptr<!cir.array<$PY x 1>>
       %first = cir.cast array_to_ptrdecay %all : !cir.ptr<!cir.array<$PY x 1>> -> !cir.ptr<$PY>
       %out = cir.load %first : !cir.ptr<$PY>, $PY"#,
    r#"!Two = !cir.struct<"Two", $Y, $X>
       --- %two = cir.alloca "two" align(8) : !cir.ptr<!Two>
       %a = cir.get_member %two[1] {name = "x"} : !cir.ptr<!Two> -> $PX
       %y = cir.get_member %two[0] {name = "y"} : !cir.ptr<!Two> -> $PY
       %one = cir.const #cir.int<1> : !long
       %out = cir.ptr_stride %y, %one : ($PY, !long) -> $PY"#,
    r#"!In = !cir.struct<"In", $Y>
       !Two = !cir.struct<"Two", $X, !In>
       --- %two = cir.alloca "two" align(8) : !cir.ptr<!Two>
       %a = cir.get_member %two[0] {name = "x"} : !cir.ptr<!Two> -> $PX
       %inner = cir.get_member %two[1] {name = "in"} : !cir.ptr<!Two> -> !cir.ptr<!In>
       %y = cir.get_member %inner[0] {name = "y"} : !cir.ptr<!In> -> $PY
       %bytes = cir.cast bitcast %y : $PY -> !bytes
       %back = cir.const #cir.int<-8> : !long
       %moved = cir.ptr_stride %bytes, %back : (!bytes, !long) -> !bytes
       %out = cir.cast bitcast %moved : !bytes -> $PY"#,
    r#"!Two = !cir.struct<"Two", $Y, $X>
       --- %two = cir.alloca "two" align(8) : !cir.ptr<!Two>
       %a = cir.get_member %two[1] {name = "x"} : !cir.ptr<!Two> -> $PX
       %y = cir.get_member %two[0] {name = "y"} : !cir.ptr<!Two> -> $PY
       %start = cir.cast ptr_to_int %y : $PY -> !long
       %eight = cir.const #cir.int<8> : !long
       %end = cir.add %start, %eight : !long
       %out = cir.cast int_to_ptr %end : !long -> $PY"#,
    r#"!Two = !cir.struct<"Two", !cir.array<$Y x 2>, $X>
       --- %two = cir.alloca "two" align(8) : !cir.ptr<!Two>
       %a = cir.get_member %two[1] {name = "x"} : !cir.ptr<!Two> -> $PX
       %ys = cir.get_member %two[0] {name = "ys"} : !cir.ptr<!Two> -> !cir.ptr<!cir.array<$Y x 2>>
       %past = cir.const #cir.int<2> : !long
       %out = cir.get_element %ys[%past : !long] : !cir.ptr<!cir.array<$Y x 2>> -> $PY"#,
    r#"!Two = !cir.struct<"Two", $Y, $X>
       cir.func no_inline @at$N(%ys: $PY, %i: !long) -> $PY {
         %y = cir.ptr_stride %ys, %i : ($PY, !long) -> $PY
         cir.return %y : $PY
       }
       --- %two = cir.alloca "two" align(8) : !cir.ptr<!Two>
       %a = cir.get_member %two[1] {name = "x"} : !cir.ptr<!Two> -> $PX
       %y = cir.get_member %two[0] {name = "y"} : !cir.ptr<!Two> -> $PY
       %one = cir.const #cir.int<1> : !long
       %out = cir.call @at$N(%y, %one) : ($PY, !long) -> $PY"#,
];

/// As [`ORIGINS`], but these turn `%in: $PX` into an equal `%out: $PY`.
const ROUTES: &[&str] = &[
    "--- %out = cir.cast bitcast %in : $PX -> $PY",
    "--- %out = cir.base_class_addr %in : $PX nonnull [0] -> $PY",
    "--- %out = cir.derived_class_addr %in : $PX nonnull [0] -> $PY",
    "--- %n$N = cir.cast ptr_to_int %in : $PX -> !long
     %m$N = cir.and %n$N, %n$N : !long
     %out = cir.cast int_to_ptr %m$N : !long -> $PY",
    // A pointer to the pointer.
    r#"--- %x$N = cir.alloca "x" align(8) : !cir.ptr<$PX>
       cir.store %in, %x$N : $PX, !cir.ptr<$PX>
       %y$N = cir.cast bitcast %x$N : !cir.ptr<$PX> -> !cir.ptr<$PY>
       %out = cir.load %y$N : !cir.ptr<$PY>, $PY"#,
    r#"--- %x$N = cir.alloca "x" align(8) : !cir.ptr<$PX>
       cir.store %in, %x$N : $PX, !cir.ptr<$PX>
       %y$N = cir.cast bitcast %x$N : !cir.ptr<$PX> -> !cir.ptr<!long>
       %n$N = cir.load %y$N : !cir.ptr<!long>, !long
       %out = cir.cast int_to_ptr %n$N : !long -> $PY"#,
    r#"!U$N = !cir.union<"U$N" {!long, $PY}>
       --- %u$N = cir.alloca "u" align(8) : !cir.ptr<!U$N>
       %x$N = cir.get_member %u$N[0] {name = "x"} : !cir.ptr<!U$N> -> !cir.ptr<!long>
       %n$N = cir.cast ptr_to_int %in : $PX -> !long
       cir.store %n$N, %x$N : !long, !cir.ptr<!long>
       %y$N = cir.get_member %u$N[1] {name = "y"} : !cir.ptr<!U$N> -> !cir.ptr<$PY>
       %out = cir.load %y$N : !cir.ptr<$PY>, $PY"#,
    r#"!P$N = !cir.struct<"P$N", !int, $PX>
       !Q$N = !cir.struct<"Q$N", !int, $PY>
       --- %p$N = cir.alloca "p" align(8) : !cir.ptr<!P$N>
       %x$N = cir.get_member %p$N[1] {name = "x"} : !cir.ptr<!P$N> -> !cir.ptr<$PX>
       cir.store %in, %x$N : $PX, !cir.ptr<$PX>
       %q$N = cir.cast bitcast %p$N : !cir.ptr<!P$N> -> !cir.ptr<!Q$N>
       %whole$N = cir.load %q$N : !cir.ptr<!Q$N>, !Q$N
       %out = cir.extract_member %whole$N[1] : !Q$N -> $PY"#,
    // Copies of the pointer's bytes.
    r#"--- %x$N = cir.alloca "x" align(8) : !cir.ptr<$PX>
       %y$N = cir.alloca "y" align(8) : !cir.ptr<$PY>
       cir.store %in, %x$N : $PX, !cir.ptr<$PX>
       %from$N = cir.cast bitcast %x$N : !cir.ptr<$PX> -> !any
       %to$N = cir.cast bitcast %y$N : !cir.ptr<$PY> -> !any
       %n$N = cir.const #cir.int<8> : !size
       %r$N = cir.call @memcpy(%to$N, %from$N, %n$N) : (!any, !any, !size) -> !any
       %out = cir.load %y$N : !cir.ptr<$PY>, $PY"#,
    r#"!P$N = !cir.struct<"P$N", !int, $PX>
       !Q$N = !cir.struct<"Q$N", !int, $PY>
       --- %p$N = cir.alloca "p" align(8) : !cir.ptr<!P$N>
       %q$N = cir.alloca "q" align(8) : !cir.ptr<!Q$N>
       %x$N = cir.get_member %p$N[1] {name = "x"} : !cir.ptr<!P$N> -> !cir.ptr<$PX>
       cir.store %in, %x$N : $PX, !cir.ptr<$PX>
       %i$N = cir.get_member %p$N[0] {name = "i"} : !cir.ptr<!P$N> -> !cir.ptr<!int>
       %j$N = cir.get_member %q$N[0] {name = "i"} : !cir.ptr<!Q$N> -> !cir.ptr<!int>
       %from$N = cir.cast bitcast %i$N : !cir.ptr<!int> -> !any
       %to$N = cir.cast bitcast %j$N : !cir.ptr<!int> -> !any
       %n$N = cir.const #cir.int<16> : !size
       cir.libc.memcpy %n$N bytes from %from$N to %to$N : !size, !any -> !any
       %y$N = cir.get_member %q$N[1] {name = "y"} : !cir.ptr<!Q$N> -> !cir.ptr<$PY>
       %out = cir.load %y$N : !cir.ptr<$PY>, $PY"#,
    // Calls.
    "cir.func no_inline @f$N(%x: $PX) -> $PX { cir.return %x : $PX }
     --- %f$N = cir.get_global @f$N : !cir.ptr<!cir.func<($PX) -> $PX>>
     %g$N = cir.cast bitcast %f$N : !cir.ptr<!cir.func<($PX) -> $PX>> -> !cir.ptr<!cir.func<($PX) -> $PY>>
     %out = cir.call %g$N(%in) : (!cir.ptr<!cir.func<($PX) -> $PY>>, $PX) -> $PY",
    "cir.func no_inline @f$N(%n: !long) -> $PY {
       %y = cir.cast int_to_ptr %n : !long -> $PY
       cir.return %y : $PY
     }
     --- %g$N = cir.const #cir.global_view<@f$N> : !cir.ptr<!cir.func<($PX) -> $PY>>
     %out = cir.call %g$N(%in) : (!cir.ptr<!cir.func<($PX) -> $PY>>, $PX) -> $PY",
    r#"cir.func no_inline @f$N(%n: !long, ...) -> $PY {
         %list = cir.alloca "list" align(8) : !cir.ptr<!List>
         cir.va_start %list : !cir.ptr<!List>
         %y = cir.va_arg %list : (!cir.ptr<!List>) -> $PY
         cir.va_end %list : !cir.ptr<!List>
         cir.return %y : $PY
       }
       --- %n$N = cir.const #cir.int<1> : !long
       %out = cir.call @f$N(%n$N, %in) : (!long, $PX) -> $PY"#,
];

/// As [`ROUTES`], from `%from: !any` to `%to: !any`.
const UNTYPED_ROUTES: &[&str] = &[
    "--- %to = cir.call @outside(%from) : (!any) -> !any",
    "--- %n$N = cir.const #cir.int<0> : !size
     %to = cir.call @memmove(%from, %from, %n$N) : (!any, !any, !size) -> !any",
    "cir.func no_inline @f$N(%x: !any) -> !any { cir.return %x : !any }
     --- %to = cir.call @f$N(%from) : (!any) -> !any",
    "cir.global external @g$N = #cir.ptr<null> : !any
     cir.func no_inline @get$N() -> !any {
       %g = cir.get_global @g$N : !cir.ptr<!any>
       %x = cir.load %g : !cir.ptr<!any>, !any
       cir.return %x : !any
     }
     --- %g$N = cir.get_global @g$N : !cir.ptr<!any>
     cir.store %from, %g$N : !any, !cir.ptr<!any>
     %to = cir.call @get$N() : () -> !any",
    r#"!Box$N = !cir.struct<"Box$N", !any>
       --- %box$N = cir.alloca "box" align(8) : !cir.ptr<!Box$N>
       %empty$N = cir.const #cir.zero : !Box$N
       %full$N = cir.insert_member %empty$N[0], %from : !Box$N, !any
       cir.store %full$N, %box$N : !Box$N, !cir.ptr<!Box$N>
       %x$N = cir.get_member %box$N[0] {name = "x"} : !cir.ptr<!Box$N> -> !cir.ptr<!any>
       %to = cir.load %x$N : !cir.ptr<!any>, !any"#,
    r#"--- %x$N = cir.alloca "x" align(8) : !cir.ptr<!any>
       %y$N = cir.alloca "y" align(8) : !cir.ptr<!any>
       %old$N = cir.atomic.xchg seq_cst %x$N, %from : (!cir.ptr<!any>, !any) -> !any
       cir.copy %x$N to %y$N : !cir.ptr<!any>
       %to = cir.load %y$N : !cir.ptr<!any>, !any"#,
    "cir.global external @seen$N = #cir.ptr<null> : !any
     cir.func @compare$N(%key: !any, %element: !any) -> !int {
       %seen = cir.get_global @seen$N : !cir.ptr<!any>
       cir.store %element, %seen : !any, !cir.ptr<!any>
       %equal = cir.const #cir.int<0> : !int
       cir.return %equal : !int
     }
     --- %f$N = cir.get_global @compare$N : !cir.ptr<!cir.func<(!any, !any) -> !int>>
     %one$N = cir.const #cir.int<1> : !size
     %found$N = cir.call @bsearch(%from, %from, %one$N, %one$N, %f$N) : (!any, !any, !size, !size, !cir.ptr<!cir.func<(!any, !any) -> !int>>) -> !any
     %seen$N = cir.get_global @seen$N : !cir.ptr<!any>
     %to = cir.load %seen$N : !cir.ptr<!any>, !any",
    "--- cir.br ^next$N(%from : !any)
     ^next$N(%to: !any):",
    "--- %to = cir.scope { cir.yield %from : !any } : !any",
    "--- %set$N = cir.cast ptr_to_bool %from : !any -> !cir.bool
     %null$N = cir.const #cir.ptr<null> : !any
     %to = cir.select if %set$N then %from else %null$N : (!cir.bool, !any, !any) -> !any",
];

/// A module whose `long caseN(void)` stores through two pointers in `victimN`, and returns what it
/// then reads through the first. There is one pun, which is `origin` or else `route`; the routes
/// follow on from [`ROUTES`] to [`UNTYPED_ROUTES`], and `detours` more of them are drawn at random.
fn program(number: usize, origin: usize, route: Option<usize>, detours: usize) -> String {
    let mut rng = Rng::with_seed(number as u64);
    let mut shapes = SHAPES.to_vec();
    rng.shuffle(&mut shapes);
    let (mut items, mut ops) = (String::new(), String::new());
    let mut add = |template: &str, step: usize, from: &[&str], to: &[&str]| {
        let text = (template.replace("$PX", "!cir.ptr<$X>").replace("$PY", "!cir.ptr<$Y>"))
            .replace("$X", from[0])
            .replace("$Y", to[0])
            .replace("$N", &format!("{number}_{step}"))
            .replace("%in ", &format!("%b{step} "))
            .replace("%in,", &format!("%b{step},"))
            .replace("%in)", &format!("%b{step})"))
            .replace("%out", &format!("%b{}", step + 1));
        let (defined, done) = text.split_once("---").unwrap();
        items += &format!("{defined}\n");
        ops += &format!("{done}\n");
    };
    let (first, mut last) = (shapes[0], shapes[usize::from(route.is_none())]);
    add(ORIGINS[origin], 0, first, last);
    let random = (0..detours).map(|_| rng.usize(..ROUTES.len() + UNTYPED_ROUTES.len()));
    let routes: Vec<_> = route.into_iter().chain(random).collect();
    for (step, &route) in (1..).zip(&routes) {
        let template = ROUTES.get(route).map_or_else(|| untyped(route), |it| (*it).to_owned());
        add(&template, step, last, shapes[step + 1]);
        last = shapes[step + 1];
    }
    let ([a, b], victim) =
        ([first, last].map(|it| format!("!cir.ptr<{}>", it[0])), victim(first, last));
    format!(
        "{TYPES}{items}
         cir.func no_inline @victim{number}(%a0: {a}, %b0: {b}) -> !long {{\n{victim}}}
         cir.func @case{number}() -> !long {{\n{ops}
           %result = cir.call @victim{number}(%a, %b{}) : ({a}, {b}) -> !long
           cir.return %result : !long
         }}\n",
        routes.len() + 1
    )
}

fn untyped(route: usize) -> String {
    let template = UNTYPED_ROUTES[route - ROUTES.len()].replace("%from", "%from$N");
    let template = template.replace("%to", "%to$N");
    template.replace("---", "--- %from$N = cir.cast bitcast %in : $PX -> !any\n")
        + "\n%out = cir.cast bitcast %to$N : !any -> $PY"
}

fn victim(first: &[&str], second: &[&str]) -> String {
    let mut ops = String::new();
    for (name, shape, value) in [("%a", first, 1), ("%b", second, 2)] {
        for (depth, [outer, inner]) in shape.windows(2).map(|it| [it[0], it[1]]).enumerate() {
            ops += &format!(
                "{name}{} = cir.get_member {name}{depth}[0] {{name = \"m\"}} : !cir.ptr<{outer}> -> !cir.ptr<{inner}>\n",
                depth + 1
            );
        }
        let (depth, ty) = (shape.len() - 1, shape[shape.len() - 1]);
        let value = if ty == "!long" { format!("int<{value}>") } else { format!("fp<{value}.5>") };
        ops += &format!(
            "{name}.value = cir.const #cir.{value} : {ty}
             cir.store {name}.value, {name}{depth} : {ty}, !cir.ptr<{ty}>\n"
        );
    }
    let (depth, ty) = (first.len() - 1, first[first.len() - 1]);
    ops + &format!(
        "%read = cir.load %a{depth} : !cir.ptr<{ty}>, {ty}
         %bits = cir.cast bitcast %read : {ty} -> !long
         cir.return %bits : !long\n"
    )
}

/// Each origin and each route alone, `rounds` times, and then mixtures of them.
pub fn programs(rounds: usize) -> Vec<String> {
    let origins = (0..ORIGINS.len()).map(|origin| (origin, None, 0));
    let routes = (0..ROUTES.len() + UNTYPED_ROUTES.len()).map(|route| (0, Some(route), 0));
    let mixtures = (0..ORIGINS.len()).map(|origin| (origin, None, 1 + origin % 3));
    let plans: Vec<_> = origins.chain(routes).chain(mixtures).collect();
    let plans = plans.iter().cycle().take(rounds * plans.len()).enumerate();
    plans
        .map(|(number, &(origin, route, detours))| program(number, origin, route, detours))
        .collect()
}
