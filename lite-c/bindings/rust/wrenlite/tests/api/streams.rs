use wrenlite::{ErrorKind, Stream, TensorView, Tie};

use crate::models;

fn append(stream: &mut Stream, value: f32) -> Vec<f32> {
    stream.input_mut("new", &[1]).unwrap()[0] = value;
    stream.run().unwrap();
    stream.read("past").unwrap().as_slice().unwrap().to_vec()
}

#[test]
fn a_state_grows_and_can_be_written_cloned_and_reset() {
    let initial = Some(TensorView::new(&[1f32], &[1]).unwrap());
    let mut stream =
        models::appending().stream(&[Tie { input: "past", output: "all", initial }]).unwrap();
    assert_eq!((stream.inputs().len(), stream.outputs().len(), stream.states().len()), (1, 0, 1));
    assert_eq!(append(&mut stream, 2.0), [1.0, 2.0]);

    let mut fork = stream.try_clone().unwrap();
    stream.write("past", TensorView::new(&[7f32, 8.0], &[2]).unwrap()).unwrap();
    assert_eq!(append(&mut stream, 9.0), [7.0, 8.0, 9.0]);
    assert_eq!(append(&mut fork, 3.0), [1.0, 2.0, 3.0]);
    stream.reset().unwrap();
    assert_eq!(append(&mut stream, 4.0), [1.0, 4.0]);
}

#[test]
fn a_state_of_open_shape_needs_an_initial_value() {
    let error = models::appending()
        .stream(&[Tie { input: "past", output: "all", initial: None }])
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::BadInput);
    assert!(error.to_string().contains("needs an initial value"));
}
