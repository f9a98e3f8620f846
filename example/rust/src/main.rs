//! Classifies pictures concurrently. One thread reads them and prints, while a pool of networks on
//! one copy of the weights computes.
//!
//!     cargo run --release -- ../classifier/fashion.onnx ../classifier/labels.txt sample.pgm
//!
//! The model takes one picture as [batch, channels, height, width]: grey from 0 to 1, or RGB
//! normalised as for ImageNet. Pictures are binary PGM or PPM files, so that no crate is needed.

mod executor;
mod picture;

use std::error::Error;
use std::process::ExitCode;
use std::{env, fs, thread};

use wrenlite::{Extent, Network, Pool};

use crate::picture::Picture;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Channels, height and width.
fn picture_size(network: &Network) -> Result<[usize; 3]> {
    use Extent::Fixed;
    match network.inputs().first().and_then(|input| input.shape.as_deref()) {
        Some(&[_, Fixed(channels @ (1 | 3)), Fixed(height), Fixed(width)]) => {
            Ok([channels, height, width])
        }
        shape => Err(format!("the model must take pictures of a fixed size, not {shape:?}").into()),
    }
}

/// The best class and its score.
async fn classify(pool: &Pool, path: &str) -> Result<(usize, f32)> {
    let mut network = pool.acquire().await;
    let picture = Picture::parse(&fs::read(path)?)?;
    let [channels, height, width] = picture_size(&network)?;
    let name = network.inputs()[0].name.clone();
    let input = network.input_mut(&name, &[1, channels, height, width])?;
    picture.write_planes(input, [channels, height, width]);

    let outputs = network.run_async().await?;

    let scores = outputs[0].as_slice::<f32>()?.iter().copied().enumerate();
    Ok(scores.max_by(|a, b| a.1.total_cmp(&b.1)).ok_or("the model gave no scores")?)
}

fn run(model: &str, labels: &str, pictures: &[String]) -> Result<()> {
    let labels = fs::read_to_string(labels).map_err(|error| format!("{labels}: {error}"))?;
    let labels: Vec<_> = labels.trim_start_matches('\u{feff}').lines().map(str::trim).collect();
    let count = labels.len();
    let cores = thread::available_parallelism()?.get();
    let pool = Pool::new(Network::load(model)?, cores.min(pictures.len()))?;

    let results = executor::run_all(pictures.iter().map(|path| classify(&pool, path)));

    for (path, result) in pictures.iter().zip(results) {
        let (class, score) = result.map_err(|error| format!("{path}: {error}"))?;
        let label =
            labels.get(class).ok_or(format!("class {class} is past the labels' {count} lines"))?;
        println!("{path}: {label} ({score:.4})");
    }
    Ok(())
}

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let result = match arguments.as_slice() {
        [model, labels, pictures @ ..] if !pictures.is_empty() => run(model, labels, pictures),
        _ => Err("usage: classify MODEL LABELS PICTURE...".into()),
    };
    result
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
