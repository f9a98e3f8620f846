//! Checks this crate against the C headers: its declarations are translated back into C, where the
//! compiler compares them with the real ones.

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::io::Write as _;
use std::process::{Command, Stdio};

use wrenlite_sys::*;

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../..");
const DECLARATIONS: &str = concat!(
    include_str!("../src/common_enum.rs"),
    include_str!("../src/global.rs"),
    include_str!("../src/network.rs"),
    include_str!("../src/tensor.rs"),
    include_str!("../src/wrenlite.rs"),
);
const PRELUDE: &str = r#"
#include "lite-c/wrenlite_c.h"
typedef char c_char; typedef int c_int; typedef unsigned c_uint; typedef void c_void;
typedef uint8_t u8; typedef int64_t i64; typedef double f64; typedef size_t usize;
#define CHECK(condition) _Static_assert(condition, #condition);
#define SAME(a, b) CHECK(__builtin_types_compatible_p(__typeof__(a), __typeof__(b)))
#define FIELD(type, name) ((type*)0)->name
"#;

/// Runs the C compiler on the headers and `text`. Returns its output, or its complaints.
fn cc(mode: &str, text: &str) -> Result<String, String> {
    let mut child = Command::new("cc")
        .current_dir(REPOSITORY)
        .args([mode, "-Ilite/include", "-Ilite-c/include", "-xc", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || write!(stdin, "{PRELUDE}{text}").unwrap());
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

/// The `name: type` pairs of a list of fields or parameters.
fn members(list: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs = list.split(',').filter_map(|member| member.split_once(':'));
    pairs.map(|(name, rust)| (name.trim().trim_start_matches("pub "), rust))
}

fn c_type(rust: &str) -> String {
    let rust = rust.trim();
    if let Some(target) = rust.strip_prefix("*mut ") {
        format!("__typeof__({})*", c_type(target))
    } else if let Some(target) = rust.strip_prefix("*const ") {
        format!("const __typeof__({})*", c_type(target))
    } else if let Some((element, length)) = rust.trim_matches(['[', ']']).split_once(';') {
        format!("{}[{length}]", c_type(element))
    } else if let Some(function) = rust.strip_prefix("Option<") {
        let signature = function.trim().strip_prefix("unsafe extern \"C\" fn").unwrap();
        format!("__typeof__({})*", c_type(signature.trim_end_matches(['>', ',', ' ', '\n'])))
    } else if let Some((parameters, result)) = rust.split_once(')') {
        let result = result.split_once("->").map_or("void".into(), |(_, rust)| c_type(rust));
        let parameters: Vec<_> = members(parameters).map(|(_, rust)| c_type(rust)).collect();
        let list = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        format!("{result} ({list})")
    } else {
        rust.into()
    }
}

/// Each public item's kind, its name, and the text that follows that.
fn items(source: &str) -> Vec<(&str, &str, &str)> {
    let mut items = Vec::new();
    for kind in ["const", "type", "struct", "safe static", "fn"] {
        let start = format!("pub {kind} ");
        for (position, _) in source.match_indices(&start) {
            let text = &source[position + start.len()..];
            let (name, rest) = text.split_at(text.find([':', ' ', '(']).unwrap());
            let end = if kind == "struct" { '}' } else { ';' };
            items.push((kind, name, &rest[1..rest.find(end).unwrap()]));
        }
    }
    items
}

fn assertions_in_c(source: &str) -> String {
    let mut c = String::new();
    for (kind, name, rest) in items(source) {
        match kind {
            "const" => writeln!(c, "CHECK({name} == {})", rest.split_once('=').unwrap().1),
            "type" => writeln!(c, "SAME({name}, {})", c_type(&rest[1..])),
            "safe static" => writeln!(c, "SAME({name}, {})", c_type(rest)),
            "fn" => writeln!(c, "SAME({name}, {})", c_type(rest)),
            _ => writeln!(c, "{}", struct_assertions(name, &rest[1..])),
        }
        .unwrap();
    }
    c
}

/// A `repr(C)` struct is laid out as C lays out its twin.
fn struct_assertions(name: &str, fields: &str) -> String {
    let (mut twin, mut checks) = (String::new(), String::new());
    for (field, rust) in members(fields) {
        twin += &format!("__typeof__({}) {field};", c_type(rust));
        checks += &format!("SAME(FIELD({name}, {field}), FIELD(Twin{name}, {field}))\n");
        checks += &format!("CHECK(offsetof({name}, {field}) == offsetof(Twin{name}, {field}))\n");
    }
    checks += &format!("CHECK(sizeof({name}) == sizeof(Twin{name}))");
    format!("typedef struct {{ {twin} }} Twin{name};\n{checks}")
}

#[test]
fn every_declaration_agrees_with_the_headers() {
    if let Err(complaints) = cc("-fsyntax-only", &assertions_in_c(DECLARATIONS)) {
        panic!("{complaints}");
    }
    let count = |text| DECLARATIONS.matches(text).count();
    assert_eq!(count("#[repr(C)]"), count("pub struct"));
}

#[test]
fn a_wrong_declaration_would_be_noticed() {
    for (right, wrong) in [
        ("pub ndim: usize", "pub ndim: c_int"),
        ("pub auto_optimize_inference: c_int,", "pub auto_optimize_inference: usize,"),
        ("pub enable_nchw64: c_int,", ""),
        ("LITE_BOOL: LiteDataType = 64", "LITE_BOOL: LiteDataType = 63"),
        ("seconds: f64", "seconds: i64"),
        ("fn(thread_id: c_int)", "fn()"),
        ("path: *const c_char", "path: *mut c_char"),
    ] {
        let changed = DECLARATIONS.replace(right, wrong);
        assert!(cc("-fsyntax-only", &assertions_in_c(&changed)).is_err(), "{wrong}");
    }
}

#[test]
fn every_name_in_the_headers_is_declared() {
    let expanded = cc("-E", "").unwrap();
    let code = expanded.lines().filter(|line| !line.starts_with('#'));
    let prefixes = ["LITE_", "Lite", "WRENLITE_", "Wrenlite", "wrenlite_", "default_"];
    let in_headers: BTreeSet<_> = code
        .flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
        .filter(|word| prefixes.iter().any(|prefix| word.starts_with(prefix)))
        .collect();
    let declared: BTreeSet<_> = items(DECLARATIONS).iter().map(|item| item.1).collect();
    assert!(in_headers.contains("LITE_forward"));
    assert_eq!(in_headers.difference(&declared).collect::<Vec<_>>(), [] as [&&str; 0]);
}

#[test]
fn structs_cross_to_the_library_by_value_and_back() {
    let layout = LiteLayout { shapes: [2, 3, 0, 0, 0, 0, 0], ndim: 2, data_type: LITE_INT16 };
    let (mut tensor, mut bytes, mut read) = (std::ptr::null_mut(), 0, default_layout);
    unsafe {
        assert_eq!(LITE_make_tensor(LiteTensorDesc { layout, ..default_desc }, &mut tensor), 0);
        assert_eq!(LITE_get_tensor_total_size_in_byte(tensor, &mut bytes), 0);
        assert_eq!(LITE_get_tensor_layout(tensor, &mut read), 0);
        assert_eq!(LITE_destroy_tensor(tensor), 0);
    }
    assert_eq!((bytes, read.shapes, read.data_type), (12, layout.shapes, LITE_INT16));
    assert_eq!(default_option.graph_opt_level, 2);
}
