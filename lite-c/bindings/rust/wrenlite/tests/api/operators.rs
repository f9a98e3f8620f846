use std::sync::Arc;

use wrenlite::{
    Attribute, Network, Node, Operator, OperatorResult, OutputMemory, OutputTypes, TensorView,
    register_operator, unregister_operator,
};

use crate::models;

fn run(network: &mut Network, x: &[f32]) -> wrenlite::Result<Vec<f32>> {
    network.input_mut("x", &[x.len()])?.copy_from_slice(x);
    Ok(network.run()?[0].as_slice()?.to_vec())
}

/// Repeats its input as often as its attribute says.
struct Repeat {
    _counted: Arc<()>,
}

fn input_and_times<'a>(
    node: &Node<'a>,
) -> Result<(TensorView<'a>, usize), Box<dyn std::error::Error>> {
    let Some(Attribute::Int(times)) = node.attribute("times") else {
        return Err("no times".into());
    };
    Ok((node.input(0)?, times.try_into()?))
}

impl Operator for Repeat {
    fn infer(&self, node: &Node, outputs: &mut OutputTypes) -> OperatorResult {
        let (x, times) = input_and_times(node)?;
        assert!(x.as_slice::<f32>().is_err(), "it did not ask for the elements");
        Ok(outputs.set(0, x.data_type(), &[x.shape()[0] * times])?)
    }

    fn compute(&self, node: &Node, outputs: &mut OutputMemory) -> OperatorResult {
        let (x, times) = input_and_times(node)?;
        let repeated = x.as_slice::<f32>()?.repeat(times);
        outputs.open(0, &[repeated.len()])?.copy_from_slice(&repeated);
        Ok(())
    }
}

#[test]
fn an_operator_gets_its_attributes_and_lives_as_long_as_its_networks() {
    let alive = Arc::new(());
    register_operator("Repeat", Repeat { _counted: alive.clone() }).unwrap();
    let mut network = models::load(&models::unary_times("Repeat", 2));
    unregister_operator("Repeat").unwrap();
    assert_eq!(run(&mut network, &[1.0, 2.0]).unwrap(), [1.0, 2.0, 1.0, 2.0]);
    assert_eq!(run(&mut network, &[3.0]).unwrap(), [3.0, 3.0]);
    assert_eq!(Arc::strong_count(&alive), 2);
    drop(network);
    assert_eq!(Arc::strong_count(&alive), 1);
    assert!(Network::builder().load_bytes(&models::unary_times("Repeat", 2)).is_err());
}

/// Keeps the positive elements, so its shape depends on data.
struct Positives;

impl Operator for Positives {
    fn compute(&self, node: &Node, outputs: &mut OutputMemory) -> OperatorResult {
        let x = node.input(0)?.as_slice::<f32>()?;
        assert!(!x.contains(&13.0), "unlucky");
        if x.iter().any(|value| value.is_nan()) {
            return Err("it holds a NaN".into());
        }
        let kept: Vec<f32> = x.iter().copied().filter(|&value| value > 0.0).collect();
        outputs.open(0, &[kept.len()])?.copy_from_slice(&kept);
        Ok(())
    }
}

#[test]
fn errors_and_panics_become_the_error_of_the_run() {
    register_operator("Positives", Positives).unwrap();
    let mut network = models::load(&models::unary_times("Positives", 1));
    let message = |network: &mut Network, x| run(network, &[x]).unwrap_err().to_string();
    assert!(message(&mut network, f32::NAN).ends_with("'y' (Custom): it holds a NaN"));
    assert!(message(&mut network, 13.0).ends_with("it panicked: unlucky"));
    assert_eq!(run(&mut network, &[-1.0, 2.0, 0.0, 5.0]).unwrap(), [2.0, 5.0]);
    assert_eq!(run(&mut network, &[-1.0]).unwrap(), []);
}
