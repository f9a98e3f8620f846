//! Tiny ONNX models, written as protobuf by hand. The numbers are those of onnx.proto's fields.

use wrenlite::Network;

pub const FLOAT: u64 = 1;
pub const INT64: u64 = 7;
pub const BOOL: u64 = 9;

type Message = Vec<u8>;

fn varint(value: u64) -> Message {
    match value {
        ..0x80 => vec![value as u8],
        _ => [vec![value as u8 | 0x80], varint(value >> 7)].concat(),
    }
}

fn integer(field: u64, value: u64) -> Message {
    [varint(field << 3), varint(value)].concat()
}

fn bytes(field: u64, value: impl AsRef<[u8]>) -> Message {
    let value = value.as_ref();
    [&varint(field << 3 | 2), &varint(value.len() as u64), value].concat()
}

/// An extent is a number, a name, or "" for an open one that has none.
fn value(field: u64, name: &str, data_type: u64, shape: &[&str]) -> Message {
    let extent = |text: &&str| bytes(1, text.parse().map_or(bytes(2, text), |n| integer(1, n)));
    let shape = bytes(2, shape.iter().flat_map(extent).collect::<Message>());
    let tensor = bytes(1, [integer(1, data_type), shape].concat());
    bytes(field, [bytes(1, name), bytes(2, tensor)].concat())
}

fn input(name: &str, data_type: u64, shape: &[&str]) -> Message {
    value(11, name, data_type, shape)
}

fn output(name: &str, data_type: u64, shape: &[&str]) -> Message {
    value(12, name, data_type, shape)
}

fn node(operator: &str, inputs: &[&str], output: &str, attribute: Message) -> Message {
    let inputs = inputs.iter().flat_map(|name| bytes(1, name)).collect();
    bytes(1, [inputs, bytes(2, output), bytes(4, operator), attribute].concat())
}

fn model(graph: &[Message]) -> Message {
    let metadata = bytes(14, [bytes(1, "labels"), bytes(2, "cat\ndog")].concat());
    [integer(1, 8), bytes(7, graph.concat()), bytes(8, integer(2, 17)), metadata].concat()
}

pub fn load(model: &[u8]) -> Network {
    Network::builder().load_bytes(model).unwrap()
}

/// y = operator(a, b)
pub fn binary(operator: &str, data_type: u64, shape: &[&str]) -> Message {
    let [a, b] = ["a", "b"].map(|name| input(name, data_type, shape));
    model(&[a, b, node(operator, &["a", "b"], "y", vec![]), output("y", data_type, shape)])
}

/// y = operator<times>(x)
pub fn unary_times(operator: &str, times: u64) -> Message {
    let times = bytes(5, [bytes(1, "times"), integer(3, times), integer(20, 2)].concat());
    model(&[
        input("x", FLOAT, &[""]),
        node(operator, &["x"], "y", times),
        output("y", FLOAT, &[""]),
    ])
}

/// sum = a + b, and picked = a[at], which fails for an index outside `a`.
pub fn sum_and_pick() -> Message {
    model(&[
        input("a", FLOAT, &[""]),
        input("b", FLOAT, &[""]),
        input("at", INT64, &[]),
        node("Add", &["a", "b"], "sum", vec![]),
        node("Gather", &["a", "at"], "picked", vec![]),
        output("sum", FLOAT, &[""]),
        output("picked", FLOAT, &[]),
    ])
}

/// all = past followed by new.
pub fn appending() -> Network {
    let axis = bytes(5, [bytes(1, "axis"), integer(3, 0), integer(20, 2)].concat());
    let [past, new] = ["past", "new"].map(|name| input(name, FLOAT, &[""]));
    let join = node("Concat", &["past", "new"], "all", axis);
    load(&model(&[past, new, join, output("all", FLOAT, &[""])]))
}

/// Negates the float x, n times over, which takes as long as a test likes.
pub fn negations() -> Message {
    let body = [
        input("pass", INT64, &[]),
        input("going", BOOL, &[]),
        input("before", FLOAT, &[]),
        node("Identity", &["going"], "still", vec![]),
        node("Neg", &["before"], "after", vec![]),
        output("still", BOOL, &[]),
        output("after", FLOAT, &[]),
    ];
    let body = bytes(5, [bytes(1, "body"), bytes(6, body.concat()), integer(20, 5)].concat());
    let repeat = node("Loop", &["n", "", "x"], "y", body);
    model(&[input("n", INT64, &[]), input("x", FLOAT, &[]), repeat, output("y", FLOAT, &[])])
}

/// Sets the inputs of `negations`.
pub fn negate(network: &mut Network, x: f32, times: i64) -> &mut Network {
    network.input_mut("x", &[]).unwrap()[0] = x;
    network.input_mut("n", &[]).unwrap()[0] = times;
    network
}

pub fn only_float(outputs: wrenlite::Result<wrenlite::Outputs>) -> f32 {
    outputs.unwrap()[0].as_slice().unwrap()[0]
}
